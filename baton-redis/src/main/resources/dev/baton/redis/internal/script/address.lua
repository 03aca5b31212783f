-- Shares the confirmations of an address between clients. SharedConfirmation has the rules.
--
-- The state is one field of the shard's hash:
--   <times superseded>;<address> <last ticket> <issued at> <confirmed ticket> <issued at>;...
-- with one entry for each address in use, and times in microseconds.
--
-- A probe confirms its ticket on the new connection, and the client then reads the state on its
-- established one. If the confirmation is not there, the two connections lead to different servers.
local hash, action, address = KEYS[1], ARGV[1], ARGV[2]
local may_call_info = ARGV[3] == 'check'
local FORMAT, FIELD, MAX_ENTRY_AGE_US = 'baton/2', 'addresses', 10e6
local call = redis.call

local function read_info(section, name)
  local info = may_call_info and redis.pcall('INFO', section)
  return type(info) == 'string' and string.match(info, '\n' .. name .. ':(%w+)') or nil
end

if action == 'confirm' and read_info('replication', 'role') == 'slave' then
  return redis.error_reply('READONLY The address leads to a replica.')
end

local stored = redis.pcall('HMGET', hash, 'format', FIELD)
if stored[1] ~= FORMAT then return {} end
local state = stored[2] or '0;'
local superseded_count = tonumber(string.match(state, '^%d+'))
local time = call('TIME')
local now_us = time[1] * 1000000 + time[2]

local last_ticket, last_us, confirmed_ticket, confirmed_us =
  string.match(state, ';' .. address .. ' (%d+) (%d+) (%d+) (%d+)')
-- Tickets start at the clock, so that those of a lost entry count as old.
last_ticket, last_us = tonumber(last_ticket or now_us), tonumber(last_us or 0)
confirmed_ticket, confirmed_us = tonumber(confirmed_ticket or now_us), tonumber(confirmed_us or 0)

local function write_state()
  local entries = {string.format('%d;%s %.0f %.0f %.0f %.0f', superseded_count, address,
    last_ticket, last_us, confirmed_ticket, confirmed_us)}
  for entry, other, issued_us in string.gmatch(state, ';((%x+) %d+ (%d+) %d+ %d+)') do
    if other ~= address and math.abs(now_us - issued_us) < MAX_ENTRY_AGE_US then
      entries[#entries + 1] = entry
    end
  end
  -- At maxmemory, Redis refuses a script only if its first write can allocate. This write cannot.
  call('HDEL', hash, '')
  call('HSET', hash, FIELD, table.concat(entries, ';'))
end

-- The ticket of the client's finished probe, or 0.
local ticket, ticket_us = tonumber(ARGV[4]), tonumber(ARGV[5])
local is_unconfirmed = confirmed_ticket < ticket and ticket <= last_ticket

local function confirm_ticket()
  confirmed_ticket, confirmed_us = ticket, ticket_us
  write_state()
end

if action == 'confirm' then
  if is_unconfirmed then confirm_ticket() end
  return {}
end

-- If the probe's connection was closed: rejected_connections when its ticket was issued. Else -1.
local earlier_rejections = tonumber(ARGV[6])
local ticket_interval_us = tonumber(ARGV[7]) -- or -1, if the client cannot take a ticket

local function count_rejections()
  return tonumber(read_info('stats', 'rejected_connections') or -1)
end

if is_unconfirmed and earlier_rejections < 0 then
  superseded_count = superseded_count + 1
  write_state()
  call('HDEL', hash, 'epoch')
  redis.pcall('PUBLISH', hash .. ':all', 'heartbeat')
elseif is_unconfirmed and count_rejections() > earlier_rejections then
  -- This server is at maxclients, and has rejected the probe.
  confirm_ticket()
end

local reply = {superseded_count, now_us, last_ticket, confirmed_ticket, confirmed_us}
if ticket_interval_us >= 0 and (now_us - last_us >= ticket_interval_us or now_us < last_us) then
  last_ticket, last_us = last_ticket + 1, now_us
  write_state()
  reply[#reply + 1] = count_rejections()
end
return reply
