---- Reclaiming, quorums, listing and breaking.

local MAX_INSPECTED_HOLDERS = 2

-- Returns 1 if the grant is kept, and 0 if others may have held the lock since the data loss.
local function reclaim_lock(lock, entry)
  local node = parse_entry(entry)
  if find_node(lock, node.id) then return 1 end
  if not grace or not is_compatible(lock, node) then return 0 end
  insert_node(lock, node)
  return 1
end

-- Gives a grant the token that a quorum has chosen, and keeps later tokens above it. This node's
-- own token follows after a comma, because a client may have listed it in order to revoke it.
local function update_token(lock, entry)
  local token, count, request_id = match(entry, '^(%d+) %d+ (%d+) %S+ (%S+)')
  last_token = math.max(last_token, token + count - 1)
  local node = find_node(lock, request_id)
  if node and node.is_holder and match(node.entry, '%d+') ~= token then
    node.entry, lock.changed_ids[request_id] = token .. ',' .. node.entry, true
  end
end

-- Visits the holders that have a session, until visit returns true. Returns whether it did.
local function for_each_holder(lock, visit)
  local id = lock.first
  while id ~= lock.first_waiter do
    local node = get_node(id)
    if not is_evicted(id) and visit(node) then return true end
    id = node.next
  end
  return false
end

-- Returns "<first token> <age in ms> <mode> <pid>@<host>" for each holder, up to a limit.
local function describe_holders(lock, limit)
  local lines = {}
  for_each_holder(lock, function(node)
    local token, time_ms, mode = match(node.entry, '^(%d+)%S* (%d+) %d+ (%S+)')
    lines[#lines + 1] = token .. ' ' .. format_integer(math.max(0, now_ms - time_ms)) .. ' '
      .. mode .. ' ' .. read_session(get_owner(node.id)).owner
    return #lines == limit
  end)
  return lines
end

-- Returns the next cursor, then the field, holders and number of waiters of each lock.
local function list_locks(cursor, pattern)
  local page = call('HSCAN', hash, cursor, 'MATCH', pattern, 'COUNT', 100)
  local found = {page[1]}
  for i = 1, #page[2], 2 do
    stored_values[page[2][i]] = page[2][i + 1]
    local lock = load_lock(page[2][i])
    local lines = describe_holders(lock)
    if #lines + lock.waiter_count > 0 then
      found[#found + 1] = {lock.field, lines, lock.waiter_count}
    end
  end
  return found
end

-- Only marks the grant: it ends when its holder releases it, or with its session.
local function revoke_grant(lock, token)
  return for_each_holder(lock, function(node)
    local first_token, node_token, count = match(node.entry, '^(%d+),?(%d*)%S* %d+ (%d+)')
    if token >= tonumber(first_token) and token < first_token + count
      or token == tonumber(node_token) then
      local field, id = 'revoked:' .. get_owner(node.id), match(node.id, '%d+$') .. ' '
      if not find(' ' .. read_field(field), ' ' .. id, 1, true) then
        changes[field] = read_field(field) .. id
      end
      return true
    end
  end)
end

local function acknowledge_revocation(id)
  local field = 'revoked:' .. session
  changes[field] = string.gsub(read_field(field), '%d+ ', {[id .. ' '] = ''})
end

-- Removes the requests of evicted sessions from one page of the hash.
local function sweep_page()
  local cursor, target = match(read_field('sweep_cursor'), '(%d+) (%d+)')
  local page = call('HSCAN', hash, cursor or 0, 'COUNT', 100)
  for i = 1, #page[2], 2 do
    local field, value = page[2][i], page[2][i + 1]
    local request_id = match(field, '^request:(.*)')
    if request_id and is_evicted(request_id) then
      stored_values[field] = value
      release_lock(load_lock(match(value, '\n(.*)')), request_id)
    elseif find(field, '^lock:') then
      local id = match(value, '^%S+ %d+ %d+ %S+ (%S+)')
      if id and (is_evicted(id) or find(value, '\n', 1, true)) then
        stored_values[field] = value
        load_lock(field)
      end
    end
  end
  target = target or format_integer(evictions)
  changes.sweep_cursor = page[1] == '0' and '' or page[1] .. ' ' .. target
  if page[1] == '0' then changes.swept = target end
end

-- Continues the grants of the locks for which an earlier call has reached its limit.
local function grant_backlog()
  local backlog = read_backlog()
  local field = next(backlog)
  while field and remaining_grants > 0 do
    backlog[field] = nil
    changes.backlog = next(backlog) and cjson.encode(backlog) or ''
    grant_waiters(load_lock(field))
    field = next(backlog)
  end
end
