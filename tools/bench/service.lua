-- For wrk: checks each reply against the version of the graph that it names.
wrk.method = "POST"
wrk.headers["Content-Type"] = "application/json"
wrk.body = "[[1, 1, 1], [0, 0, 2]]"

local threads = {}
wrong = 0

function setup(thread) table.insert(threads, thread) end

function response(status, _, body)
  local first, second, version = body:match('"scores":%[([%d.]+),([%d.]+)%],"version":(%d+)')
  local is_right = status == 200 and version and tonumber(first) == 3 + version and
    tonumber(second) == 2 * version
  if not is_right then wrong = wrong + 1 end
end

function done(summary)
  local errors = summary.errors
  local failed = errors.connect + errors.read + errors.write + errors.status + errors.timeout
  local all_wrong = 0
  for _, thread in ipairs(threads) do all_wrong = all_wrong + thread:get("wrong") end
  print(string.format("%d replies, %d failed, %d wrong", summary.requests, failed, all_wrong))
  if summary.requests == 0 or failed + all_wrong > 0 then os.exit(1) end
end
