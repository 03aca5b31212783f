---- The status that a join or a heartbeat returns.

-- Admits the session if it needs no sponsor. That can change only when the view changes. Returns
-- {} for an unchanged view, or else {version, 1 if the lines are a delta, lines}.
local function update_view()
  local known_version = tonumber(ARGV[VIEW_VERSION])
  if not join and (own_session.grace_ms == 0 or changes[batch_field] == ''
    or known_version == read_number('view_version')) then
    return {}
  end
  if not grace and find_session_line(session) == PENDING then
    if not has_two_admitted(read_field('sessions')) then
      admit_session(session)
    elseif join then
      notify_sponsors()
    end
  end
  local version, log = read_number('view_version'), read_field('view_log')
  if join or version < known_version or version - known_version > #log then
    return {version, 0, read_field('sessions')}
  end
  return {version, 1, sub(log, known_version - version)}
end

-- Returns {age, start wall clock, minimum remainder, missing ids}, or {} after the grace period.
local function describe_grace()
  if not grace then return {} end
  local missing_ids = {}
  for id in string.gmatch(read_field('missing'), '%S+') do
    missing_ids[#missing_ids + 1] = id
    if #missing_ids == 10 then break end
  end
  return {math.max(0, now_ms - grace.start_ms), tonumber(grace.wall_clock),
    math.max(0, grace.min_end_ms - now_ms), missing_ids}
end

local reply = {'ok', results}
if own_session then
  local overdue, view = nominate_overdue_sessions(), update_view()
  local has_pending_work =
    evictions ~= (tonumber(changes.swept) or swept) or read_field('backlog') ~= ''
  reply = {'ok', results, has_pending_work and 0 or read_number('next_deadline') - now_ms, epoch,
    tonumber(last_batch or 0), read_number('published:' .. session), evictions,
    read_field('revoked:' .. session), tonumber(own_session.sequence), math.max(last_token, now_us),
    overdue, view, describe_grace()}
end
if broadcast_message then
  messages[#messages + 1] = ':all'
  messages[#messages + 1] = broadcast_message
end
write_locks()
return reply
