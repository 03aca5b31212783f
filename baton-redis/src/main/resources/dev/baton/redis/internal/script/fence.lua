-- Claims, writes or deletes a key for the holder of a fencing token.
local key, fence_key = KEYS[1], KEYS[2]
local action, token, value, expiry_ms = ARGV[1], ARGV[2], ARGV[3], ARGV[4]

-- A write requires its own claim record, so a lost record can only cause a refusal.
local CLAIM_SECONDS = 86400
local claimed_by = redis.call('GET', fence_key)

if action == 'claim' then
  if claimed_by and tonumber(claimed_by) > tonumber(token) then return 'refused' end
  local current = redis.call('GET', key)
  redis.call('SET', fence_key, token, 'EX', CLAIM_SECONDS)
  return current and 'value:' .. current or 'missing'
end

if claimed_by ~= token then return 'refused' end
if action == 'delete' then
  redis.call('DEL', key, fence_key)
elseif expiry_ms == '0' then
  redis.call('SET', key, value)
else
  redis.call('SET', key, value, 'PX', expiry_ms)
end
return 'done'
