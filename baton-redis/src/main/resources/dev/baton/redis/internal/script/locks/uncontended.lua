---- Fields are changed in this table, and written once, at the end. An empty value deletes.

local changes, results, messages = {[batch_field] = batch_number}, {}, {}

-- Only an eviction leaves requests without a session, and only until they have been swept.
local evictions, swept = tonumber(stored[7] or 0), tonumber(stored[8] or 0)

local function write_changes()
  if last_token ~= stored_token then changes.token = format_integer(last_token) end
  local hset_args, hset_count, hdel_args, hdel_count = {}, 0, {}, 0
  for field, value in pairs(changes) do
    if value == '' then
      hdel_count = hdel_count + 1
      hdel_args[hdel_count] = field
    else
      hset_args[hset_count + 1], hset_args[hset_count + 2] = field, value
      hset_count = hset_count + 2
    end
    -- unpack fails near 8,000 values.
    if hset_count == 4000 then
      call('HSET', hash, unpack(hset_args))
      hset_args, hset_count = {}, 0
    end
  end
  if hdel_count > 0 then call('HDEL', hash, unpack(hdel_args)) end
  if hset_count > 0 then call('HSET', hash, unpack(hset_args)) end
  -- An ACL may forbid PUBLISH. The next heartbeat of each client then has the same information.
  for i = 1, #messages, 2 do redis.pcall('PUBLISH', hash .. messages[i], messages[i + 1]) end
end

-- Publishes to the client of a session id or request id.
local function notify_client(id, message)
  messages[#messages + 1] = ':client:' .. match(id, '%x+')
  messages[#messages + 1] = message
end

local time_infix

-- Takes an entry from its token count on. Returns the first token, and the holder's entry.
local function reserve_tokens(request)
  local first_token = last_token < now_us and now_us or last_token + 1
  last_token = first_token + match(request, '%d+') - 1
  time_infix = time_infix or ' ' .. format_integer(now_ms) .. ' '
  return first_token, format_integer(first_token) .. time_infix .. request
end

-- Returns the entry of a waiter with its token, followed by any further lines that it was given.
local function grant_waiter(entry)
  local request = sub(entry, find(entry, ' ', 3, true) + 1)
  local first_token, granted_entry = reserve_tokens(request)
  local id = match(request, '^%S+ %S+ (%S+)')
  local count = call('HINCRBY', hash, 'published:' .. sub(id, 1, find(id, '/', 1, true) - 1), 1)
  notify_client(id,
    epoch .. ' ' .. format_integer(count) .. ' ' .. id .. ' ' .. format_integer(first_token))
  return granted_entry
end

---- Uncontended locks, and the usual operations on a short queue of exclusive requests.

local done_count = 0
while done_count < command_count do
  local n = done_count + 1
  local opcode, field = ARGV[body_start + 3 * done_count], fields[HEADER_SIZE + n]
  local operand = ARGV[body_start + 3 * n - 1]
  local value = changes[field] or stored[HEADER_SIZE + n] or ''
  if value == '' and (opcode == 'wait' or opcode == 'try') then
    results[n], changes[field] = reserve_tokens(operand)
  elseif opcode == 'release' then
    -- The operand is a request id between spaces, and the head of a list has no spaces.
    local index, line_end = find(value, operand, 1, true), find(value, '\n', 1, true)
    if not index or (line_end and (index > line_end or evictions ~= swept)) then break end
    results[n], changes[field] = 0, line_end and grant_waiter(sub(value, line_end + 1)) or ''
  elseif opcode == 'wait' and evictions == swept and #value < MAX_INLINE_LENGTH
    and find(value, ' exclusive ', 1, true) then
    local id = match(operand, '^%d+ exclusive( %S+ )')
    if not id or find(value, id, 1, true) then break end
    results[n], changes[field] = 0, value .. '\n0 ' .. format_integer(now_ms) .. ' ' .. operand
  elseif value == '' and opcode == 'reclaim' and grace_state then
    results[n], changes[field] = 1, operand
  else
    break
  end
  done_count = n
end

if done_count == command_count and batch_kind == 'work' then
  write_changes()
  return {'ok', results}
end
