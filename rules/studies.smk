# A rule for each step of each study, a user's own included: rope_sweep, rope_lock, and so on.


checkpoint request:
    """List the cells that a measuring step needs. Behind a shut gate, there are none."""
    localrule: True
    input:
        plan_of(),
        "results/{name}/sources.json",
        results_before(),
    output:
        "results/{name}/{step}/request.json",
    log:
        "logs/{name}/{step}/request.log",
    priority: 100
    conda:
        CONDA
    params:
        claimlock=launcher,
        shard=shard_size,
    shell:
        "{params.claimlock} rule request {wildcards.name} {wildcards.step}"
        " --shard-token-gb {params.shard} 2>&1 | tee {log}"


checkpoint turn:
    """A registration measures after any that it extends in this run, as they may share cells."""
    localrule: True
    input:
        parents_claims,
    output:
        touch(f"{layout.STATE}/{{name}}/turn"),
    priority: 100


for study_name, study in STUDIES.items():
    for step in study.steps:
        if isinstance(step, Measure):

            rule:
                """Measure one job's missing cells. The manifest's name hashes its keys."""
                name:
                    f"{study_name}_{step.name}"
                input:
                    ancient(f"results/{{name}}/{step.name}/request.json"),
                    turn_of(step.name),
                output:
                    f"results/{{name}}/{step.name}/{{job}}.manifest.json",
                log:
                    f"logs/{{name}}/{step.name}/{{job}}.log",
                wildcard_constraints:
                    name=registrations_of(study_name),
                priority: priority_of(step.name)
                conda:
                    CONDA
                threads: threads_of(step.name)
                resources:
                    mem_mb=need_of(step.name, "mem_mb"),
                    runtime=need_of(step.name, "runtime"),
                    gpu=need_of(step.name, "gpu"),
                params:
                    claimlock=launcher,
                    machine=machine_options,
                    step=step.name,
                shell:
                    "{params.claimlock} rule measure {wildcards.name} {params.step} {wildcards.job}"
                    " --threads {threads} {params.machine} 2>&1 | tee {log}"

        else:

            rule:
                """Turn earlier results into estimates, tables and documents."""
                name:
                    f"{study_name}_{step.name}"
                localrule: True
                input:
                    plan_of(step.name),
                    results_before(step.name),
                output:
                    f"results/{{name}}/{step.name}/findings.json",
                log:
                    f"logs/{{name}}/{step.name}.log",
                wildcard_constraints:
                    name=registrations_of(study_name),
                priority: 100
                conda:
                    CONDA
                params:
                    claimlock=launcher,
                    step=step.name,
                shell:
                    "{params.claimlock} rule analyze {wildcards.name} {params.step} 2>&1 | tee {log}"

    rule:
        """Judge the claims."""
        name:
            f"{study_name}_gate"
        localrule: True
        input:
            plan_of("claims"),
            all_results,
        output:
            "results/{name}/claims.json",
        log:
            "logs/{name}/gate.log",
        wildcard_constraints:
            name=registrations_of(study_name),
        priority: 100
        conda:
            CONDA
        params:
            claimlock=launcher,
        shell:
            "{params.claimlock} rule gate {wildcards.name} 2>&1 | tee {log}"


for registration in STUDY_OF:

    rule:
        """Run one registration: `snakemake NAME`."""
        name:
            registration
        localrule: True
        input:
            claims_of(registration),
