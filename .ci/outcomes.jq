# From meson's testlog.json to lines of "passed|failed|skipped NAME": one for each cmocka case, and
# one for a program that has no cases, or whose failure or skip no case accounts for.
.name as $program
| ({OK: "passed", EXPECTEDFAIL: "passed", SKIP: "skipped"}[.result] // "failed") as $outcome
| [(.stdout // "")
   | scan("(?:^|\n)\\[ +(OK|FAILED|SKIPPED) +\\] ([A-Za-z_][^\n]*)")
   | {outcome: {OK: "passed", FAILED: "failed", SKIPPED: "skipped"}[.[0]], name: .[1]}]
| unique
| (.[] | "\(.outcome) \($program): \(.name)"),
  (select(all(.outcome != $outcome) and (length == 0 or $outcome != "passed"))
   | "\($outcome) \($program)")
