# Turns lines of "group<TAB>name<TAB>JSON" into Markdown tables. A group's run named "floor" is
# what its others are compared with.

BEGIN { FS = "\t" }

function field(key) {
  match($3, "\"" key "\":[0-9.]+")
  return substr($3, RSTART + length(key) + 3, RLENGTH - length(key) - 3) + 0
}

# Keeps each series sorted.
function add(row, measure, value,    i) {
  for (i = ++count[row, measure]; i > 1 && series[row, measure, i - 1] > value; --i)
    series[row, measure, i] = series[row, measure, i - 1]
  series[row, measure, i] = value
}

function median(row, measure,    n) {
  n = count[row, measure]
  return (series[row, measure, int((n + 1) / 2)] + series[row, measure, int(n / 2) + 1]) / 2
}

function spread(row, measure, format) {
  return sprintf(format " (" format "-" format ")", median(row, measure), series[row, measure, 1],
                 series[row, measure, count[row, measure]])
}

function ratio(row, measure) {
  return sprintf("%.2f", median(row, measure) / median(floor_of[row], measure))
}

$1 == "Idle" {
  idle = idle sprintf("| %-7s | %7d | %7d | %16d | %12.1f | %12.1f |\n", $2, field("idle_s"),
                      field("threads"), field("context_switches"), field("rss_kib") / 1024,
                      field("keeper_rss_kib") / 1024)
  next
}

{
  row = $1 ": " $2
  if (!(row in floor_of)) rows[++row_count] = row
  floor_of[row] = $1 ": floor"
  add(row, "p50", field("p50_us"))
  add(row, "p99", field("p99_us"))
  add(row, "rate", field("calls_per_s"))
  add(row, "cpu", field("self_cpu_us"))
  add(row, "server", field("peer_cpu_us"))
}

END {
  print "\nMedians (lowest-highest). Times are in microseconds, and CPU is for each call."
  print "In the rows of a node, the last column is the coordinator's CPU.\n"
  line = "| %-27s | %22s | %7s | %8s | %25s | %7s | %18s | %7s | %10s |\n"
  printf line, "Run", "p50", "x floor", "p99", "Calls/s", "x floor", "Caller CPU", "x floor",
         "Server CPU"
  print "|---|--:|--:|--:|--:|--:|--:|--:|--:|"
  for (r = 1; r <= row_count; ++r) {
    row = rows[r]
    printf line, row, spread(row, "p50", "%.1f"), ratio(row, "p50"),
           sprintf("%.1f", median(row, "p99")), spread(row, "rate", "%.0f"), ratio(row, "rate"),
           spread(row, "cpu", "%.1f"), ratio(row, "cpu"), sprintf("%.2f", median(row, "server"))
  }
  print "\n| Idle    | Seconds | Threads | Context switches | Resident MiB | Keeper's MiB |"
  print "|---|--:|--:|--:|--:|--:|"
  printf "%s", idle
}
