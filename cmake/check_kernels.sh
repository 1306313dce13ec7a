#!/usr/bin/env bash
# check_kernels.sh COMMAND...: runs nvcc's command, and fails if a kernel reaches host code.
#
# --expt-relaxed-constexpr lets kernels call any constexpr function. Where such a function uses what
# only the host has, nvcc puts a null pointer in its place without a word, and its optimiser then
# deletes that path, often the whole kernel. Unoptimised PTX, made beside the object, still shows it.
set -uo pipefail

ptx=$(mktemp --suffix=.ptx) complaint=$(mktemp)
trap 'rm -f "$ptx" "$complaint"' EXIT

command=("$@") trial=() object='' architecture=''
while (($#)); do
  case $1 in
    -o) object=$2 && shift ;;
    -MT | -MF | -Ofc | --Ofast-compile) shift ;;
    --generate-code=arch=*) architecture=${1#*arch=} && architecture=-arch=${architecture%%,*} ;;
    -arch=all*) ;;
    -c | -dc | -MD | -G | -dlto | -ptx | -cubin | -fatbin | -Ofc=* | --Ofast-compile=* | -Werror=* | --Werror=*) ;;
    *) trial+=("$1") ;;
  esac
  shift
done

"${trial[@]}" ${architecture:+"$architecture"} -w -G -ptx -o "$ptx" 2>"$complaint" &
"${command[@]}"
status=$?
wait $!
trial_status=$?
((status == 0)) || exit $status

if ((trial_status != 0)); then
  cat "$complaint" >&2
  echo "refrain: error: the kernels could not be checked for calls to host code" >&2
elif awk -f "$(dirname "$0")/check_kernels.awk" "$ptx" | c++filt >&2; then
  exit 0
fi
echo "refrain: note: -DREFRAIN_CHECK_KERNELS=OFF leaves this check out" >&2
rm -f "$object"
exit 1
