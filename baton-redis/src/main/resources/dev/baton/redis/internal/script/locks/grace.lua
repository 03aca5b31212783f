---- The grace period. It cannot end before min_end_ms, which is 0 unless it follows a migration.

local grace
if grace_state then
  local start_ms, wall_clock, min_end_ms = match(grace_state, '(%d+) (%S+) (%d+)')
  grace = {start_ms = tonumber(start_ms), wall_clock = wall_clock,
    min_end_ms = tonumber(min_end_ms)}
end

local function encode_grace()
  return format_integer(grace.start_ms) .. ' ' .. grace.wall_clock .. ' '
    .. format_integer(grace.min_end_ms)
end

local function end_grace()
  if not grace or now_ms < grace.min_end_ms then return end
  grace, broadcast_message = nil, 'heartbeat'
  changes.grace, changes.reported, changes.missing, changes.last_view = '', '', '', ''
  log_view_change('\n')
end

-- 'reported' has the line "\n<state> <id> " for each report. view and 'missing' have "<id> ".
local function handle_report(state, view)
  if not grace then return end
  local reported, missing = read_field('reported'), read_field('missing')
  if not find(reported, ' ' .. session .. ' ', 1, true) then
    reported = reported .. '\n' .. state .. ' ' .. session .. ' '
  end
  local start_index, end_index = find(missing, session .. ' ', 1, true)
  if start_index then missing = sub(missing, 1, start_index - 1) .. sub(missing, end_index + 1) end
  -- Most members report the same view, so it is rarely necessary to compute the union.
  if view ~= '' and view ~= read_field('last_view') then
    local is_known, new_ids = {}, {missing}
    for id in string.gmatch(reported .. missing, '%S+ ') do is_known[id] = true end
    for id in string.gmatch(view, '%S+ ') do
      if not is_known[id] then new_ids[#new_ids + 1] = id end
    end
    missing, changes.last_view = table.concat(new_ids), view
  end
  changes.reported, changes.missing = reported, missing
  if state == ADMITTED then admit_session(session) end
  if missing == '' and has_two_admitted(reported) then end_grace() end
end

-- A clock that steps back must not stretch deadlines and the grace by the size of the step.
local function correct_backward_step()
  local step_ms = read_number('clock') - now_ms
  changes.clock = format_integer(now_ms)
  if step_ms <= 0 then return end
  for_each_session(function(record)
    record.deadline_ms = math.min(record.deadline_ms, now_ms + record.lease_ms)
    write_session(record)
  end)
  changes.next_deadline = '0'
  if grace then
    grace.start_ms = math.min(grace.start_ms, now_ms)
    grace.min_end_ms = math.max(0, grace.min_end_ms - step_ms)
    changes.grace = encode_grace()
  end
end
