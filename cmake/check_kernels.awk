# Reads unoptimised PTX, and names each function that a kernel reaches and that calls a null pointer
# or passes one as `this`. It exits with 1 if there is any. See check_kernels.sh.

function source_line(place,    parts, text, number, line) {
  split(place, parts, " ")
  for (number = 0; number < parts[2] && (getline line < files[parts[1]]) > 0; ++number) text = line
  close(files[parts[1]])
  return text
}

function where(place,    parts) {
  split(place, parts, " ")
  return files[parts[1]] ":" parts[2]
}

$1 == ".file" { name = $0; sub(/^[^"]*"/, "", name); sub(/".*/, "", name); files[$2] = name }

/^(\.visible |\.weak )?\.(entry|func) / {
  current = $NF
  sub(/\(\)?$/, "", current)
  if ($0 ~ /\.entry /) { queue[++queued] = current; reached[current] = 1 }
  split("", is_null)
}
$1 == ".loc" { place = $2 " " $3 }
$1 ~ /^mov\.[ub]64$/ { is_null[$2] = $3 == "0;" }
$1 ~ /^st\.param\.b64$/ && $2 ~ /^\[param0(\+0)?\]/ { null_this = $3 == "0;" }
/callseq/ { null_this = 0 }

# The callee is on the line after the call.
calling {
  callee = $1
  sub(/,$/, "", callee)
  if (is_null[$1] || (null_this && callee ~ /^_ZNK/)) faults[current] = faults[current] place ","
  callees[current] = callees[current] callee " "
  if (!((current, callee) in called_at)) called_at[current, callee] = place
}
{ calling = $1 ~ /^call(\.uni)?$/ }

END {
  for (next_one = 1; next_one <= queued; ++next_one) {
    caller = queue[next_one]
    count = split(callees[caller], list, " ")
    for (k = 1; k <= count; ++k)
      if (!(list[k] in reached)) { reached[list[k]] = 1; queue[++queued] = list[k]; parent[list[k]] = caller }

    count = split(faults[caller], list, ",")
    for (k = 1; k < count; ++k) {
      # The standard library's own checks, as in std::array::at, fail only in a program that is
      # already wrong, as one with an index out of bounds is.
      if (caller ~ /^_Z(NK?[RO]?)?St/ && source_line(list[k]) ~ /__throw_|__glibcxx_|_assert/) continue
      printf "%s: error: a kernel reaches host code in %s, and nvcc would drop it in silence\n", where(list[k]), caller
      for (inner = caller; inner in parent; inner = parent[inner]) {
        printf "%s: note: called from here\n", where(called_at[parent[inner], inner])
        if (parent[inner] !~ /^_Z(NK?[RO]?)?St/) break
      }
      failed = 1
      break
    }
  }
  if (failed) print "refrain: note: in a kernel, a constexpr function cannot throw, call a host function or" \
    " read a host array; for std::complex use rf::Complex, and for std::copy or <bit> those in namespace cuda::std"
  exit failed
}
