# shellcheck shell=bash
# In place of a container engine: a stage is a folder, in which its absolute paths lie.
on_the_standin
has_simulation
for image in simulation-build simulation-runtime; do
    install -D simulation "images/$image/opt/simulation/bin/simulation"
done
mkdir stages

# build_image DOCKERFILE: leaves `root` and the environment as the last stage has them.
build_image() {
    local instruction rest words
    while read -r instruction rest; do
        read -ra words <<<"$rest"
        case $instruction in
        '') ;;
        FROM)
            root=$PWD/stages/${words[2]-last}
            cp -R "images/${words[0]}" "$root"
            export GPURTC_CACHE_DIR=$root/.cache
            ;;
        RUN) bash -c "${rest// \// $root/}" ;;
        COPY) cp "stages/${words[0]#--from=}${words[1]}" "$root${words[2]}" ;;
        ENV) export "${rest/=\//=$root/}" ;;
        *) echo "there is no stand-in for $instruction" && return 1 ;;
        esac
    done <<<"${1//\\$'\n'/}"
}

finish() { GPURTC_NO_COMPILE=1 "$root/opt/simulation/bin/simulation" && launched 1 saxpy; }
