rule sources:
    """Download a registration's models and data, and pin them by content."""
    localrule: True
    input:
        plan_of("sources"),
    output:
        "results/{name}/sources.json",
    log:
        "logs/{name}/sources.log",
    priority: 1000
    conda:
        CONDA
    params:
        claimlock=launcher,
    shell:
        "{params.claimlock} rule sources {wildcards.name} 2>&1 | tee {log}"


rule download:
    """Fetch all that the configured registrations need, so that compute nodes can run offline."""
    localrule: True
    input:
        sources_of(*SETTINGS.registrations),
