-- Runs one numbered batch of one session against a shard. docs/redis.md describes the hash.
--
-- A lock's value lists its holders, then its waiters:
--   <ticket> @<first token>;|<ticket>;<ticket>;
-- where a ticket is "<session>/<request> <mode> <token count>", and a mode is "exclusive", "read"
-- or permits such as "2of10".
--
-- Lua builds each function anew on every call, when it gets there. So the common work comes first,
-- and the script returns as soon as nothing else is left.
local hash, ARGV = KEYS[1], ARGV
local purpose = ARGV[1] -- 'work', 'beat' (work, and renew the session) or 'join'
local session = ARGV[2]
local batch_number = ARGV[3]
local callers_epoch = ARGV[4]
local grace_ms = tonumber(ARGV[5])
local checks_server = ARGV[6] == 'check'
-- Then the inputs that join() names, or else operations of three: verb, field, subject.
local BODY = 7
local operations = purpose == 'join' and 0 or (#ARGV - BODY + 1) / 3

local FORMAT = 'baton/1'
local NOTE_BUCKETS, HOLDERS_INSPECTED = 256, 2
local call, find, match, sub = redis.call, string.find, string.match, string.sub
local printed = string.format

-- Lua's own conversion keeps only 14 digits, '%.0f' is slow, and '%d' may have only 32 bits.
local function digits(number)
  if number < 1e9 then return printed('%d', number) end
  local low = number % 1e9
  return printed('%d%09d', (number - low) / 1e9, low)
end

---- Read everything that the batch names, in one command.

local batch_field = 'batch:' .. session
local fields = {'format', 'epoch', 'server', 'started', 'token', 'due', batch_field,
  'session:' .. session, 'evictions', 'swept'}
local HEADER = #fields
for n = 1, operations do fields[HEADER + n] = ARGV[BODY + 3 * n - 2] end
local stored = redis.pcall('HMGET', hash, unpack(fields))
if stored.err then
  return find(stored.err, 'WRONGTYPE') and redis.error_reply('BATON_FOREIGN value') or stored
end
local format, epoch, last_batch, own_record = stored[1], stored[2], stored[7], stored[8]
if format ~= FORMAT then
  if format and match(format, '^baton/%d+$') then
    return redis.error_reply('BATON_FORMAT ' .. format)
  elseif call('EXISTS', hash) == 1 then
    return redis.error_reply('BATON_FOREIGN hash')
  end
end

local time = call('TIME')
local now_us = time[1] * 1000000 + time[2]
local now = math.floor(now_us / 1000)
local started, due = tonumber(stored[4] or now), tonumber(stored[6] or 0)
local stored_token = tonumber(stored[5] or 0)
local last_token = stored_token

---- Recovery: without our marker, or on another server, grants may have been forgotten.

local server = stored[3] or ''
if checks_server then
  local info = redis.pcall('INFO', 'replication')
  local _, label_end = find(type(info) == 'string' and info or '', 'master_replid:', 1, true)
  if not label_end then return redis.error_reply('BATON_INFO barred') end
  server = sub(info, label_end + 1, label_end + 40)
end

-- Out of memory, Redis refuses only a script whose first write can take more.
call('HDEL', hash, '')

if not format or server ~= stored[3] then
  epoch, started, due, last_batch = digits(now_us) .. '-' .. session, now, 0, false
  stored[9], stored[10] = false, false
  local notes = {}
  for bucket = 0, NOTE_BUCKETS - 1 do
    notes['notes:' .. bucket] = call('HGET', hash, 'notes:' .. bucket) or nil
  end
  call('UNLINK', hash)
  for field, bucket in pairs(notes) do call('HSET', hash, field, bucket) end
  -- A value of over 64 bytes also keeps Redis from its compact encoding, which is slower.
  call('HSET', hash, 'format', FORMAT, 'epoch', epoch, 'server', server,
    'started', digits(now), 'token', digits(last_token),
    'about', 'The locks of Baton. Deleting this key pauses all locking for one grace period.')
end

if purpose ~= 'join' then
  if epoch ~= callers_epoch then return {'rejoin'} end
  if not own_record then return {'expired'} end
end
if last_batch and tonumber(batch_number) <= tonumber(last_batch) then return {'stale'} end
local grace_left = grace_ms > 0 and math.max(0, started + grace_ms - now) or 0

---- Locks are changed in these tables, and written once, at the end.

local before, holders, queues, results, has_session = {}, {}, {}, {}, true

-- Returns the first token, and the entry of the holder.
local function grant(ticket)
  local first = last_token < now_us and now_us or last_token + 1
  last_token = first + match(ticket, '%d+$', -3) - 1
  return first, ticket .. ' @' .. digits(first) .. ';'
end

local function write()
  local set, sets, freed, frees = {batch_field, batch_number}, has_session and 2 or 0, {}, 0
  if purpose ~= 'work' then set[sets + 1], set[sets + 2], sets = 'clock', digits(now), sets + 2 end
  if last_token ~= stored_token then
    set[sets + 1], set[sets + 2], sets = 'token', digits(last_token), sets + 2
  end
  for field, value in pairs(holders) do
    local queue = queues[field]
    if queue and queue ~= '' then value = value .. '|' .. queue end
    if value == before[field] then -- unchanged
    elseif value == '' then
      frees = frees + 1
      freed[frees] = field
    else
      set[sets + 1], set[sets + 2], sets = field, value, sets + 2
    end
  end
  if frees > 0 then call('HDEL', hash, unpack(freed)) end
  if sets > 0 then call('HSET', hash, unpack(set, 1, sets)) end
end

---- Locks that nobody else wants.

local done = 0
while done < operations and grace_left == 0 do
  local n = done + 1
  local verb, field, ticket = ARGV[BODY + 3 * done], fields[HEADER + n], ARGV[BODY + 3 * n - 1]
  local value = holders[field] or stored[HEADER + n] or ''
  if value == '' and (verb == 'wait' or verb == 'try') then
    results[n], holders[field] = grant(ticket)
  elseif verb == 'release' and find(value, ';', 1, true) == #value
    and find(value, ticket, 1, true) then
    results[n], holders[field] = 0, ''
  else
    break
  end
  done = n
end

local has_chores = purpose ~= 'work' or now >= due
if done == operations and not has_chores then
  write()
  return {'ok', results, grace_left, due - now}
end

---- Locks with other holders or waiters.

local permits_held, messages, records = {}, {}, {[session] = own_record or nil}
for i = HEADER + 1, #fields do before[fields[i]] = stored[i] or '' end

local function record_of(id)
  if records[id] == nil then records[id] = call('HGET', hash, 'session:' .. id) end
  return records[id]
end

-- Only an eviction leaves entries without a session, and only until they have been swept.
local evictions, swept, cleared = tonumber(stored[9] or 0), tonumber(stored[10] or 0), {}

local function permits_in(entries)
  local sum = 0
  for permits in string.gmatch(entries, ' (%d+)of') do sum = sum + permits end
  return sum
end

-- The grant rule: an exclusive request fits nobody, readers fit readers, permits fit the capacity.
local function fits(field, ticket)
  if holders[field] == '' then return true end
  local mode, held_as = match(ticket, ' (%S+)'), match(holders[field], ' (%S+)')
  if mode == 'exclusive' or held_as == 'exclusive' then return false end
  if mode == 'read' or held_as == 'read' then return mode == held_as end
  permits_held[field] = permits_held[field] or permits_in(holders[field])
  return permits_held[field] + permits_in(ticket) <= tonumber(match(mode, 'of(%d+)'))
end

local function admit(field, ticket)
  local first, entry = grant(ticket)
  holders[field] = holders[field] .. entry
  if permits_held[field] then permits_held[field] = permits_held[field] + permits_in(ticket) end
  return first, entry
end

local function advance(field)
  local queue, at = queues[field], 1
  while at <= #queue do
    local stop = find(queue, ';', at, true)
    local ticket = sub(queue, at, stop - 1)
    if not fits(field, ticket) then break end
    local _, entry = admit(field, ticket)
    messages[#messages + 1] = entry
    at = stop + 1
  end
  if at > 1 then queues[field] = sub(queue, at) end
end

local function split(value)
  local bar = find(value, '|', 1, true)
  if not bar then return value, '' end
  return sub(value, 1, bar - 1), sub(value, bar + 1)
end

local function living(entries)
  if evictions == swept then return entries end
  return (string.gsub(entries, '([^/;]*)/[^;]*;', function(owner)
    if not record_of(owner) then return '' end
  end))
end

local function open(field)
  if not queues[field] then holders[field], queues[field] = split(holders[field] or before[field]) end
  if evictions ~= swept and cleared[field] ~= evictions then
    cleared[field], permits_held[field] = evictions, nil
    holders[field], queues[field] = living(holders[field]), living(queues[field])
    advance(field)
  end
end

-- Returns the first token, 0 for "not now", or minus the capacity that others have given.
local function request(field, ticket, waits)
  if grace_left > 0 then return 0 end
  local held, queue = holders[field], queues[field]
  if held == '' then return (admit(field, ticket)) end
  local _, stop = find(held, ticket, 1, true)
  if stop then return tonumber(match(held, '^ @(%d+)', stop + 1)) end
  if find(queue, ticket, 1, true) then return 0 end
  local capacity = match(ticket, 'of(%d+)')
  local in_use = capacity and (match(held, '^%S+ %d+of(%d+)') or match(queue, 'of(%d+)'))
  if in_use and in_use ~= capacity then return -in_use end
  if queue == '' and fits(field, ticket) then return (admit(field, ticket)) end
  if waits then queues[field] = queue .. ticket .. ';' end
  return 0
end

-- Returns nil if the ticket is not among the entries.
local function without(entries, ticket)
  local start, stop = find(entries, ticket, 1, true)
  if not start then return nil end
  stop = find(entries, ';', stop, true)
  if start == 1 and stop == #entries then return '' end
  return sub(entries, 1, start - 1) .. sub(entries, stop + 1)
end

local function release(field, ticket)
  local others = without(holders[field], ticket)
  if others then
    holders[field] = others
    if permits_held[field] then permits_held[field] = permits_held[field] - permits_in(ticket) end
  else
    queues[field] = without(queues[field], ticket) or queues[field]
  end
  if queues[field] ~= '' then advance(field) end
  return 0
end

-- Runs the next operation if it takes or releases a lock, and returns whether it did.
local function take_or_release()
  local at = BODY + 3 * done
  local verb, field, ticket = ARGV[at], ARGV[at + 1], ARGV[at + 2]
  if verb ~= 'wait' and verb ~= 'try' and verb ~= 'release' then return false end
  open(field)
  done = done + 1
  results[done] = verb == 'release' and release(field, ticket)
    or request(field, ticket, verb == 'wait')
  return true
end

local function write_and_tell()
  write()
  for _, entry in ipairs(messages) do
    local owner, client = match(entry, '^((%x+)[^/]*)')
    local count = record_of(owner) and call('HINCRBY', hash, 'news:' .. owner, 1) or 0
    -- Only a hint, which an ACL may forbid: the owner's next heartbeat sees the news too.
    redis.pcall('PUBLISH', hash .. ':grants:' .. client,
      epoch .. ' ' .. digits(count) .. ' ' .. entry)
  end
end

while done < operations and take_or_release() do end
if done == operations and not has_chores then
  write_and_tell()
  return {'ok', results, grace_left, due - now}
end

---- Sessions. A record is "<deadline> <lease> <grace> <pid>@<host>", in milliseconds.

local function each_session(visit)
  for id in string.gmatch(call('HGET', hash, 'sessions') or '', '%S+') do
    local record = call('HGET', hash, 'session:' .. id)
    if record then
      local deadline, lease, grace = match(record, '^(%d+) (%d+) (%d+)')
      visit(id, tonumber(deadline), tonumber(lease), tonumber(grace), record)
    end
  end
end

local function renew(id, record)
  local lease, rest = match(record, '^%d+ (%d+)(.*)')
  call('HSET', hash, 'session:' .. id, digits(now + lease) .. ' ' .. lease .. rest)
end

local function remove_session(id)
  records[id], has_session = false, has_session and id ~= session
  call('HDEL', hash, 'session:' .. id, 'batch:' .. id, 'news:' .. id, 'revoked:' .. id)
  local others = string.gsub(call('HGET', hash, 'sessions') or '', '%S+ ', {[id .. ' '] = ''})
  call('HSET', hash, 'sessions', others)
end

-- Returns an error if this session's lease and another's grace, or the reverse, do not fit.
local function join()
  local lease_ms, process = tonumber(ARGV[BODY]), ARGV[BODY + 1]
  local highest_token_seen, holds_locks = tonumber(ARGV[BODY + 2]), ARGV[BODY + 3] == 'holding'
  local clash
  if grace_ms > 0 and not holds_locks then
    each_session(function(_, deadline, lease, grace)
      if deadline > now and grace > 0 and (lease > grace_ms or lease_ms > grace) then
        clash = redis.error_reply('BATON_GRACE ' .. lease .. ' ' .. grace)
      end
    end)
  end
  if clash then return clash end
  if not last_batch then
    call('HSET', hash, 'sessions', (call('HGET', hash, 'sessions') or '') .. session .. ' ')
  end
  call('HSET', hash, 'due', 0, 'session:' .. session,
    digits(now + lease_ms) .. ' ' .. lease_ms .. ' ' .. grace_ms .. ' ' .. process)
  last_token, due = math.max(last_token, highest_token_seen), 0
end

---- Recovery, quorums, listing and breaking.

-- Returns 1 if the grant stands. After the grace, others may have had the lock.
local function reclaim(field, entry)
  if find(holders[field], match(entry, '.*@'), 1, true) then return 1 end
  if grace_left == 0 then return 0 end
  holders[field], permits_held[field] = holders[field] .. entry .. ';', nil
  return 1
end

-- Gives a grant the token that a quorum has chosen, and keeps later tokens above it. This node's
-- own token follows after a comma, since someone may have listed it and be about to revoke it.
local function raise(field, entry)
  local ticket, count, token = match(entry, '^(%S+ %S+ )(%d+) @(%d+)$')
  last_token = math.max(last_token, token + count - 1)
  local held = holders[field]
  local _, stop = find(held, ticket .. count .. ' @', 1, true)
  if stop and match(held, '^%d+', stop + 1) ~= token then
    holders[field] = sub(held, 1, stop) .. token .. ',' .. sub(held, stop + 1)
  end
end

-- Returns "<first token> <age in ms> <mode> <pid>@<host>" for each holder, up to a limit.
local function describe(entries, limit)
  local lines = {}
  for owner, mode, token in string.gmatch(entries, '([^/;]*)/%d+ (%S+) %d+ @(%d+)[,%d]*;') do
    lines[#lines + 1] = token .. ' ' .. digits(math.max(0, now_us - token) / 1000) .. ' ' .. mode
      .. match(record_of(owner), '^%d+ %d+ %d+(.*)')
    if #lines == limit then break end
  end
  return lines
end

-- Returns the next cursor, then the field, holders and number of waiters of each lock.
local function list(cursor, pattern)
  local page = call('HSCAN', hash, cursor, 'MATCH', pattern, 'COUNT', 100)
  local found = {page[1]}
  for i = 1, #page[2], 2 do
    local held, queue = split(page[2][i + 1])
    local lines, _, waiters = describe(living(held)), string.gsub(living(queue), ';', ';')
    if #lines + waiters > 0 then found[#found + 1] = {page[2][i], lines, waiters} end
  end
  return found
end

-- Only marks the grant: it ends when its holder has heard of that, or with its session.
local function revoke(field, token)
  if grace_left > 0 then return 0 end
  local entry = '([^/;]*)/(%d+) %S+ (%d+) @(%d+),?(%d*);'
  for owner, id, count, first, former in string.gmatch(holders[field], entry) do
    if token >= tonumber(first) and token < first + count or token == tonumber(former) then
      local ids = call('HGET', hash, 'revoked:' .. owner) or ' '
      if not find(ids, ' ' .. id .. ' ', 1, true) then
        call('HSET', hash, 'revoked:' .. owner, ids .. id .. ' ')
      end
      return 1
    end
  end
  return 0
end

local function forget_revoked(id)
  local field = 'revoked:' .. session
  local ids = string.gsub(call('HGET', hash, field) or ' ', ' ' .. id .. ' ', ' ')
  if ids == ' ' then call('HDEL', hash, field) else call('HSET', hash, field, ids) end
end

-- Clears one page of the entries of evicted sessions. Returns whether more are left.
local function sweep(progress)
  if evictions == swept then return false end
  local cursor, target = match(progress or '0 ' .. evictions, '(%d+) (%d+)')
  local page = call('HSCAN', hash, cursor, 'MATCH', 'lock:*', 'COUNT', 200)
  for i = 1, #page[2], 2 do
    before[page[2][i]] = page[2][i + 1]
    open(page[2][i])
  end
  if page[1] ~= '0' then
    call('HSET', hash, 'sweeping', page[1] .. ' ' .. target)
    return true
  end
  call('HDEL', hash, 'sweeping')
  call('HSET', hash, 'swept', target)
  return tonumber(target) ~= evictions
end

---- Notes. A bucket is a JSON object of name: [version, text, written, expires].

-- Returns the notes that have not expired, and whether any has.
local function read_bucket(field)
  local bucket, pruned = before[field] == '' and {} or cjson.decode(before[field]), false
  for name, note in pairs(bucket) do
    if note[4] <= now then bucket[name], pruned = nil, true end
  end
  return bucket, pruned
end

local function write_bucket(field, bucket)
  before[field] = next(bucket) and cjson.encode(bucket) or ''
  if next(bucket) then call('HSET', hash, field, before[field]) else call('HDEL', hash, field) end
end

-- Versions are text of one width, because they may pass 2^53.
local function write_note(field, version, keep_ms, text, name)
  local bucket = read_bucket(field)
  if bucket[name] and bucket[name][1] > version then return 0 end
  bucket[name] = {version, text, now, now + keep_ms}
  write_bucket(field, bucket)
  return 1
end

---- Run the rest of the batch.

if purpose == 'join' then
  local refusal = join()
  if refusal then return refusal end
elseif purpose == 'beat' then
  renew(session, own_record)
end

local function run_other(verb, field, subject)
  local result = 0
  if verb == 'reclaim' then
    open(field)
    result = reclaim(field, subject)
  elseif verb == 'raise' then
    open(field)
    raise(field, subject)
  elseif verb == 'inspect' then
    open(field)
    result = {describe(holders[field], HOLDERS_INSPECTED),
      match(queues[field], '^[^/]*') == session and 1 or 0}
  elseif verb == 'revoke' then
    open(field)
    result = revoke(field, tonumber(subject))
  elseif verb == 'forget' then
    forget_revoked(subject)
  elseif verb == 'list' then
    result = list(match(subject, '^(%d+) (.*)$'))
  elseif verb == 'read' then
    local note = read_bucket(field)[subject]
    result = note and {note[1], note[2], math.max(0, now - note[3])} or {}
  elseif verb == 'write' then
    result = write_note(field, match(subject, '^(%d+) (%d+) ([^\n]*)\n(.*)$'))
  elseif verb == 'evict' then
    -- The subject is the deadline that was reported overdue, or 'own' for a former session.
    local record = before[field]
    if record ~= '' and (subject == 'own' or subject == match(record, '%d+')) then
      remove_session(match(field, ':(.*)'))
      evictions = call('HINCRBY', hash, 'evictions', 1)
    end
  elseif verb == 'leave' and subject == 'empty' then
    remove_session(session)
  end
  return result
end

while done < operations do
  if not take_or_release() then
    local at = BODY + 3 * done
    done = done + 1
    results[done] = run_other(ARGV[at], ARGV[at + 1], ARGV[at + 2])
  end
end

local news, revoked, sweeps_on = 0, '', false
if purpose ~= 'work' then
  local bucket_field = 'notes:' .. batch_number % NOTE_BUCKETS
  local state =
    call('HMGET', hash, 'sweeping', 'clock', 'news:' .. session, 'revoked:' .. session, bucket_field)
  news, revoked = tonumber(state[3] or 0), state[4] or ''
  sweeps_on = sweep(state[1])
  if state[5] then
    before[bucket_field] = state[5]
    local bucket, pruned = read_bucket(bucket_field)
    if pruned then write_bucket(bucket_field, bucket) end
  end
  -- A clock that steps back must not stretch deadlines and the grace by the size of the step.
  if now < tonumber(state[2] or 0) then
    each_session(function(id, deadline, lease, _, record)
      if deadline > now + lease then renew(id, record) end
    end)
    call('HSET', hash, 'started', digits(math.min(started, now)), 'due', 0)
    due = 0
  end
end

-- Overdue sessions are only reported: this server may have been replaced without knowing it.
local overdue = {}
if now >= due then
  due = now + 3600000
  each_session(function(id, deadline)
    due = math.min(due, deadline)
    if deadline <= now and #overdue < 50 then overdue[#overdue + 1] = id .. ' ' .. digits(deadline) end
  end)
  call('HSET', hash, 'due', digits(due))
end

write_and_tell()
return {'ok', results, grace_left, sweeps_on and 0 or due - now, overdue, epoch, news,
  evictions, revoked}
