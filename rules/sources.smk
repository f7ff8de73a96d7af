rule sources:
    input:
        plan_of("sources"),
    output:
        "results/{name}/sources.json",
    log:
        "logs/{name}/sources.log",
    priority: 1000
    """Download a registration's models and data, and pin them by content."""
    localrule: True
    conda:
        CONDA
    shell:
        "{CLAIMLOCK} rule sources {wildcards.name} 2>&1 | tee {log}"


rule download:
    input:
        sources_of(*SETTINGS.registrations),
    """Fetch all that the configured registrations need, so that compute nodes can run offline."""
    localrule: True
