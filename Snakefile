# claimlock: registration -> request -> evidence -> estimates -> claims -> report.

from snakemake.utils import min_version

min_version("9.27")


include: "workflow/common.smk"
include: "rules/sources.smk"
include: "rules/studies.smk"
include: "rules/report.smk"


rule all:
    default_target: True
    localrule: True
    input:
        configured_claims,
        "results/report/index.html" if SETTINGS.registrations else [],


onsuccess:
    print_boards()
