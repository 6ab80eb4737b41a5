# shellcheck shell=bash
on_the_standin
has_simulation
mv simulation app

# MPI and Slurm, for one node whose /scratch is the current folder.
PATH=$PWD/bin:$PATH
script bin/mpirun <<'END'
for _ in $(seq "$2"); do "${@:3}" || exit; done
END
srun() {
    local words=("${@/#\/scratch/$PWD}")
    [[ -z ${GPURTC_WATCH-} ]] || local -x GPURTC_WATCH=${GPURTC_WATCH/#\/scratch/$PWD}
    for _ in $(seq "$2"); do "${words[@]:2}"; done
}

gpurtc-cache() { command gpurtc-cache "$@" | tee -a printed; }

# The stand-in runs no device code, so each run only counts its ranks' launches.
finish() { [[ $(awk '$1 == "saxpy" { print $2 }' printed | xargs) == '1 4 8' ]]; }
