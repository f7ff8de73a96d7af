from claimlock.report import freshness

CAPTIONS = layout.BUNDLE / "workflow/report"


report: str(CAPTIONS / "workflow.rst")


rule calibrate:
    """Find false-pass rates and power by simulation. The file's name hashes the plan and code."""
    localrule: True
    output:
        "results/{name}/calibration/{key,[0-9a-f]+}.json",
    log:
        "logs/{name}/calibration/{key}.log",
    conda:
        CONDA
    params:
        claimlock=launcher,
    shell:
        "{params.claimlock} rule calibrate {wildcards.name} 2>&1 | tee {log}"


rule report:
    """Write the claim board as a page, as Markdown and as LaTeX, with its tables and figures."""
    localrule: True
    input:
        configured_claims,
        lambda wildcards: freshness.rule_inputs(
            WIRING, *SETTINGS.registrations, is_main_process=workflow.is_main_process
        ),
    output:
        report(str(freshness.PAGE), caption=str(CAPTIONS / "page.rst"), category="Claim board"),
        report(
            "results/report/macros.tex",
            caption=str(CAPTIONS / "macros.rst"),
            category="Claim board",
        ),
    log:
        "logs/report.log",
    conda:
        CONDA
    params:
        claimlock=launcher,
        names=list(SETTINGS.registrations),
    shell:
        "{params.claimlock} report {params.names:q} 2>&1 | tee {log}"
