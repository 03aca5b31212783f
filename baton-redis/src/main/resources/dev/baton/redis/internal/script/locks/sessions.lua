---- Sessions. The field 'sessions' has the line "\n<state> <id> <pid>@<host>" for each.

local ADMITTED, PENDING, NON_MEMBER, REMOVED = 'A', 'P', 'N', 'R'
local MAX_VIEW_LOG_LENGTH, MAX_OVERDUE_COUNT, OVERDUE_RESCAN_DELAY_MS = 4096, 100, 100

local function read_number(field)
  return tonumber(read_field(field)) or 0
end

local function prefetch_fields(...)
  local names = {...}
  for i, value in ipairs(call('HMGET', hash, ...)) do stored_values[names[i]] = value or '' end
end

-- Returns nil if the session does not exist.
local function read_session(id)
  local deadline, sequence, wall_clock, lease, grace, owner =
    match(read_field('session:' .. id), '^(%d+) (%d+) (%S+) (%d+) (%d+) (.*)')
  return deadline and {id = id, deadline_ms = tonumber(deadline), sequence = sequence,
    wall_clock = wall_clock, lease_ms = tonumber(lease), grace_ms = tonumber(grace), owner = owner}
end

local function write_session(record)
  changes['session:' .. record.id] = table.concat({format_integer(record.deadline_ms),
    record.sequence, record.wall_clock, record.lease_ms, record.grace_ms, record.owner}, ' ')
end

local function for_each_session(visit)
  for id in string.gmatch(read_field('sessions'), '\n. (%S+)') do visit(read_session(id)) end
end

local broadcast_message

-- The version of the view is the total length of its log, so a delta is a suffix of the log.
local function log_view_change(line)
  changes.view_version = format_integer(read_number('view_version') + #line)
  changes.view_log = sub(read_field('view_log') .. line, -MAX_VIEW_LOG_LENGTH)
end

-- Returns the state of a session, and the indexes at which its line starts and ends.
local function find_session_line(id)
  local lines = read_field('sessions')
  local index = find(lines, ' ' .. id .. ' ', 1, true)
  if not index then return nil end
  return sub(lines, index - 1, index - 1), index - 2, (find(lines, '\n', index, true) or 0) - 1
end

local function set_session_state(id, state)
  local previous_state, start_index, end_index = find_session_line(id)
  local lines = read_field('sessions')
  local line = '\n' .. state .. sub(lines, start_index + 2, end_index)
  changes.sessions = sub(lines, 1, start_index - 1) .. (state == REMOVED and '' or line)
    .. (end_index < 0 and '' or sub(lines, end_index + 1))
  if previous_state ~= NON_MEMBER then log_view_change(line) end
  return previous_state
end

local function admit_session(id)
  if find_session_line(id) ~= PENDING then return end
  set_session_state(id, ADMITTED)
  if id ~= session then notify_client(id, 'heartbeat') end
end

-- Returns whether lines has at least two that start with the state ADMITTED.
local function has_two_admitted(lines)
  local index = find(lines, '\n' .. ADMITTED, 1, true)
  return index ~= nil and find(lines, '\n' .. ADMITTED, index + 1, true) ~= nil
end

-- Notifies up to three admitted members. The first is arbitrary, which spreads the load.
local function notify_sponsors()
  local lines = read_field('sessions')
  local index, first_id = 1 + now_us % #lines, nil
  for _ = 1, 3 do
    index = find(lines, '\n' .. ADMITTED, index, true) or find(lines, '\n' .. ADMITTED, 1, true)
    local id = match(lines, '%S+', index + 3)
    if id == first_id then return end
    notify_client(id, 'heartbeat')
    index, first_id = index + 1, first_id or id
  end
end

local function remove_session(id)
  for _, prefix in ipairs({'session:', 'batch:', 'published:', 'revoked:'}) do
    changes[prefix .. id] = ''
  end
  if set_session_state(id, REMOVED) ~= NON_MEMBER then
    broadcast_message = broadcast_message or 'removal'
  end
end

-- Returns an error if the lease of the join exceeds another session's grace, or the reverse. An
-- overdue session does not count: if it could refuse every client, none would evict it.
local function check_lease_and_grace()
  local max_lease_ms, min_grace_ms = read_number('max_lease'), tonumber(read_field('min_grace'))
  local mismatch_error
  if not join.holds_locks
    and (max_lease_ms > join.grace_ms or join.lease_ms > (min_grace_ms or join.lease_ms)) then
    max_lease_ms, min_grace_ms = 0, nil
    for_each_session(function(other)
      if other.grace_ms == 0 then return end
      max_lease_ms = math.max(max_lease_ms, other.lease_ms)
      min_grace_ms = math.min(min_grace_ms or other.grace_ms, other.grace_ms)
      if other.deadline_ms > now_ms
        and (other.lease_ms > join.grace_ms or join.lease_ms > other.grace_ms) then
        mismatch_error =
          redis.error_reply('BATON_GRACE ' .. other.lease_ms .. ' ' .. other.grace_ms)
      end
    end)
  end
  changes.max_lease = format_integer(math.max(max_lease_ms, join.lease_ms))
  changes.min_grace = format_integer(math.min(min_grace_ms or join.grace_ms, join.grace_ms))
  return mismatch_error
end

local function create_session()
  local line = '\n' .. (join.grace_ms > 0 and PENDING or NON_MEMBER) .. ' ' .. session .. ' '
    .. join.process
  changes.sessions = read_field('sessions') .. line
  if join.grace_ms > 0 then log_view_change(line) end
  return {id = session, lease_ms = join.lease_ms, grace_ms = join.grace_ms, owner = join.process}
end

local function renew_session(record)
  changes.sequence = format_integer(read_number('sequence') + 1)
  record.deadline_ms, record.sequence = now_ms + record.lease_ms, changes.sequence
  record.wall_clock = ARGV[WALL_CLOCK]
  write_session(record)
  if record.deadline_ms < read_number('next_deadline') then
    changes.next_deadline = format_integer(record.deadline_ms)
  end
end

-- Returns "<id> <sequence> <lease> <wall clock>" for each overdue session. It reads all sessions
-- only when a deadline may have passed, and otherwise those that were overdue then.
local function nominate_overdue_sessions()
  local ids, lines, next_deadline_ms = {}, {}, now_ms + 3600000
  local function nominate(record)
    if record and record.deadline_ms > now_ms then
      next_deadline_ms = math.min(next_deadline_ms, record.deadline_ms)
    elseif record and #ids == MAX_OVERDUE_COUNT then
      next_deadline_ms = math.min(next_deadline_ms, now_ms + OVERDUE_RESCAN_DELAY_MS)
    elseif record then
      ids[#ids + 1] = record.id
      lines[#ids] =
        table.concat({record.id, record.sequence, record.lease_ms, record.wall_clock}, ' ')
    end
  end
  if now_ms >= read_number('next_deadline') then
    for_each_session(nominate)
    changes.next_deadline = format_integer(next_deadline_ms)
  else
    for id in string.gmatch(read_field('overdue'), '%S+') do nominate(read_session(id)) end
  end
  local overdue = table.concat(ids, ' ')
  if overdue ~= read_field('overdue') then changes.overdue = overdue end
  return lines
end
