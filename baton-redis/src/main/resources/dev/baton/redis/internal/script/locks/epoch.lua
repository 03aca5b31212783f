-- Runs one numbered batch of one session against a shard, the hash in docs/stored-formats.md. The
-- Java types BatchResult and Command specify each step. LockScript concatenates the files of this
-- directory, so each one uses the locals of those before it.
--
-- A request's entry is "<first token> <time> <token count> <mode> <request id> <details>". The
-- value of a lock is its entries, one per line, if it has one request or a short queue of exclusive
-- ones. Any other lock is a doubly linked list with one field per request, so that no operation
-- depends on its length. In both forms, holders precede waiters.
--
-- On every call, Lua creates each function when execution reaches its definition. So the most
-- frequent commands come first, and the script returns as soon as no work remains.
local hash, ARGV = KEYS[1], ARGV
local batch_kind = ARGV[1] -- 'work', 'heartbeat' or 'join'
local session = ARGV[2]
local batch_number, acknowledged_number = ARGV[3], ARGV[4]
local client_epoch = ARGV[5]
local checks_server = ARGV[6] == 'check'
-- A heartbeat and a join continue with two more arguments. The rest are the arguments of a join, or
-- commands of three values: opcode, field, operand.
local WALL_CLOCK, VIEW_VERSION = 7, 8
local body_start = batch_kind == 'work' and 7 or 9
local command_count = batch_kind == 'join' and 0 or (#ARGV - body_start + 1) / 3

local FORMAT, RECORD_BUCKET_COUNT, MAX_INLINE_LENGTH = 'baton/2', 256, 4096
local call, find, match, sub = redis.call, string.find, string.match, string.sub
local string_format = string.format

-- Lua's own conversion keeps only 14 digits, '%.0f' is slow, and '%d' may have only 32 bits.
local function format_integer(number)
  if number < 1e9 then return string_format('%d', number) end
  local low = number % 1e9
  return string_format('%d%09d', (number - low) / 1e9, low)
end

---- Read everything that the batch names, in one command.

local batch_field = 'batch:' .. session
local fields = {'format', 'epoch', 'server', 'token', batch_field, 'grace', 'evictions', 'swept'}
local HEADER_SIZE = #fields
for n = 1, command_count do fields[HEADER_SIZE + n] = ARGV[body_start + 3 * n - 2] end
local stored = redis.pcall('HMGET', hash, unpack(fields))
if stored.err then
  return find(stored.err, 'WRONGTYPE') and redis.error_reply('BATON_FOREIGN value') or stored
end
local format, epoch, last_batch, grace_state = stored[1], stored[2], stored[5], stored[6]
if format ~= FORMAT and format ~= 'baton/1' then
  if format and match(format, '^baton/%d+$') then
    return redis.error_reply('BATON_FORMAT ' .. format)
  elseif call('EXISTS', hash) == 1 then
    return redis.error_reply('BATON_FOREIGN hash')
  end
end

local time = call('TIME')
local now_us = time[1] * 1000000 + time[2]
local now_ms = (now_us - now_us % 1000) / 1000
local stored_token = tonumber(stored[4] or 0)
local last_token = stored_token

local server = stored[3] or ''
if checks_server then
  local info = redis.pcall('INFO', 'replication')
  local _, label_end = find(type(info) == 'string' and info or '', 'master_replid:', 1, true)
  if not label_end then return redis.error_reply('BATON_INFO barred') end
  -- A writable replica has its primary's hash and replication id, but not its later grants.
  if not find(info, 'role:master', 1, true) then
    return redis.error_reply('READONLY The role of the server is not primary')
  end
  server = sub(info, label_end + 1, label_end + 40)
end

-- At maxmemory, Redis refuses a script only if its first write can allocate. This write cannot.
call('HDEL', hash, '')

---- Epochs. Only a join starts one, because it has the client's generation and wall clock.

local is_epoch_intact = format == FORMAT and epoch and server == stored[3]
local join
if batch_kind == 'join' then
  join = {
    generation = tonumber(ARGV[body_start]),
    lease_ms = tonumber(ARGV[body_start + 1]),
    grace_ms = tonumber(ARGV[body_start + 2]),
    process = ARGV[body_start + 3],
    highest_token = tonumber(ARGV[body_start + 4]),
    holds_locks = ARGV[body_start + 5] == 'holding',
    migration_remaining_ms = tonumber(ARGV[body_start + 6])}

  -- Returns how long a session of the format baton/1 can remain valid. Such a session is in no
  -- view. During its grace period, that format also has holders that have not joined again.
  local function get_migration_duration()
    local duration_ms, start_ms = 0, tonumber(call('HGET', hash, 'started') or now_ms)
    for id in string.gmatch(call('HGET', hash, 'sessions') or '', '%S+') do
      local lease, grace = match(call('HGET', hash, 'session:' .. id) or '0 0 0', ' (%d+) (%d+)')
      duration_ms = math.max(duration_ms, tonumber(lease), grace - math.max(0, now_ms - start_ms))
    end
    return duration_ms
  end

  -- While its slot migrates, a script can access no missing key, including one that it has deleted.
  local function clear_hash()
    if type(redis.pcall('EXISTS', hash .. ':probe')) == 'number' then
      return call('UNLINK', hash)
    end
    local cursor = '0'
    repeat
      local page = call('HSCAN', hash, cursor, 'COUNT', 1000)
      for i = 1, #page[2], 2 do
        if page[2][i] ~= 'format' then call('HDEL', hash, page[2][i]) end
      end
      cursor = page[1]
    until cursor == '0'
  end

  local function clear_all_but_records()
    local prefix, bucket_fields = format == FORMAT and 'records:' or 'notes:', {}
    for n = 1, RECORD_BUCKET_COUNT do bucket_fields[n] = prefix .. (n - 1) end
    local buckets = call('HMGET', hash, unpack(bucket_fields))
    clear_hash()
    for n, bucket in ipairs(buckets) do
      if bucket then call('HSET', hash, 'records:' .. (n - 1), bucket) end
    end
  end

  local generation = tonumber(match(epoch or '0', '%d+'))
  if not is_epoch_intact or (epoch ~= client_epoch and join.generation >= generation) then
    local migration_ms = format == 'baton/1' and get_migration_duration() or 0
    local min_end_ms = math.max(tonumber(match(grace_state or '0', '%d+$')),
      migration_ms > 0 and now_ms + migration_ms or 0)
    local addresses = call('HGET', hash, 'addresses') or '0;' -- the state of address.lua
    if format then clear_all_but_records() end
    epoch = format_integer(math.max(now_us, generation, join.generation) + 1) .. '-' .. session
    grace_state =
      format_integer(now_ms) .. ' ' .. ARGV[WALL_CLOCK] .. ' ' .. format_integer(min_end_ms)
    last_batch, stored[7], stored[8] = false, false, false
    -- A value of over 64 bytes also keeps Redis from its compact encoding, which is slower.
    call('HSET', hash, 'format', FORMAT, 'epoch', epoch, 'server', server, 'grace', grace_state,
      'token', format_integer(last_token), 'clock', format_integer(now_ms), 'addresses', addresses,
      'about', 'The locks of Baton. Deleting this key pauses locking until its clients recover.')
    redis.pcall('PUBLISH', hash .. ':all', 'heartbeat')
  end
elseif not is_epoch_intact or epoch ~= client_epoch then
  return {'rejoin'}
end

if epoch == client_epoch and (tonumber(last_batch or 0) < tonumber(acknowledged_number)
  or not (last_batch or join)) then
  return {'missing'}
end
if last_batch and tonumber(batch_number) <= tonumber(last_batch) then
  return {'stale', tonumber(last_batch)}
end
