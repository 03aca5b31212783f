---- All other locks.

local stored_values, locks, nodes = {}, {}, {}
for i = HEADER_SIZE + done_count + 1, #fields do stored_values[fields[i]] = stored[i] or '' end

-- These limit the duration of a call. Later heartbeats do the remaining work.
local remaining_grants, remaining_purge_steps = command_count + 100, 200

local function read_field(field)
  local value = changes[field] or stored_values[field]
  if not value then
    value = call('HGET', hash, field) or ''
    stored_values[field] = value
  end
  return value
end

local function get_owner(request_id)
  return sub(request_id, 1, (find(request_id, '/', 1, true) or 1) - 1)
end

local function is_evicted(request_id)
  return evictions ~= swept and read_field('session:' .. get_owner(request_id)) == ''
end

-- permits and capacity are 0 unless the mode is like "2of10".
local function parse_entry(entry)
  local token, mode, id = match(entry, '^(%S+) %d+ %d+ (%S+) (%S+)')
  local permits, capacity = match(mode, '^(%d+)of(%d+)')
  return {id = id, entry = entry, is_holder = token ~= '0', kind = permits and 'permits' or mode,
    permits = tonumber(permits or 0), capacity = tonumber(capacity or 0), previous = '', next = ''}
end

-- Returns the list node of a request, or false.
local function get_node(request_id)
  local node = nodes[request_id]
  if node == nil then
    local previous, next, entry =
      match(read_field('request:' .. request_id), '^([^,]*),([^,]*),([^\n]*)')
    node = entry and parse_entry(entry) or false
    if node then node.previous, node.next = previous, next end
    nodes[request_id] = node
  end
  return node
end

-- Makes two nodes adjacent. An empty id is an end of the list.
local function link_nodes(lock, previous, next)
  if previous == '' then
    lock.first = next
  else
    get_node(previous).next, lock.changed_ids[previous] = next, true
  end
  if next == '' then
    lock.last = previous
  else
    get_node(next).previous, lock.changed_ids[next] = previous, true
  end
end

-- Adds the node to the lock's totals if sign is 1, and subtracts it if sign is -1.
local function count_node(lock, node, sign)
  if node.is_holder then
    lock.holder_count = lock.holder_count + sign
    lock.held_permits, lock.held_kind = lock.held_permits + sign * node.permits, node.kind
  else
    lock.waiter_count = lock.waiter_count + sign
  end
  if node.capacity > 0 then
    lock.permit_request_count, lock.capacity = lock.permit_request_count + sign, node.capacity
  end
end

-- A waiter is last, and a holder is the last holder.
local function insert_node(lock, node)
  local next = node.is_holder and lock.first_waiter or ''
  local previous = next == '' and lock.last or get_node(next).previous
  nodes[node.id] = node
  link_nodes(lock, previous, node.id)
  link_nodes(lock, node.id, next)
  if not node.is_holder and lock.first_waiter == '' then lock.first_waiter = node.id end
  count_node(lock, node, 1)
end

local function remove_node(lock, node)
  link_nodes(lock, node.previous, node.next)
  if lock.first_waiter == node.id then lock.first_waiter = node.next end
  count_node(lock, node, -1)
  nodes[node.id], lock.changed_ids[node.id] = false, true
end

-- The grant rule: exclusive excludes all, readers share, and permits share up to the capacity.
local function is_compatible(lock, node)
  return lock.holder_count == 0 or (node.kind ~= 'exclusive' and node.kind == lock.held_kind
    and lock.held_permits + node.permits <= node.capacity)
end

local function read_backlog()
  local backlog = read_field('backlog')
  return backlog == '' and {} or cjson.decode(backlog)
end

local function grant_waiters(lock)
  while lock.first_waiter ~= '' do
    local node = get_node(lock.first_waiter)
    local is_dead = is_evicted(node.id)
    if not is_dead and not is_compatible(lock, node) then return end
    if remaining_grants == 0 then
      local backlog = read_backlog()
      backlog[lock.field] = true
      changes.backlog = cjson.encode(backlog)
      return notify_client(node.id, 'heartbeat')
    end
    remaining_grants = remaining_grants - 1
    if is_dead then
      remove_node(lock, node)
    else
      count_node(lock, node, -1)
      node.entry, node.is_holder = grant_waiter(node.entry), true
      count_node(lock, node, 1)
      lock.first_waiter, lock.changed_ids[node.id] = node.next, true
    end
  end
end

local function parse_lock(field)
  local value = read_field(field)
  local first, last, first_waiter, holder_count, waiter_count, held_kind, held_permits,
    permit_request_count, capacity =
    match(value, '^list,([^,]*),([^,]*),([^,]*),(%d+),(%d+),(%a*),(%d+),(%d+),(%d+)')
  local lock = {field = field, is_list = first ~= nil, changed_ids = {}, purged_at = swept,
    first = first or '', last = last or '', first_waiter = first_waiter or '',
    holder_count = tonumber(holder_count or 0), waiter_count = tonumber(waiter_count or 0),
    held_kind = held_kind or '', held_permits = tonumber(held_permits or 0),
    permit_request_count = tonumber(permit_request_count or 0), capacity = tonumber(capacity or 0)}
  if not first then
    for entry in string.gmatch(value, '[^\n]+') do insert_node(lock, parse_entry(entry)) end
    lock.changed_ids = {}
  end
  return lock
end

-- Removes evicted requests from the start of the list, so that waiters need not wait for the sweep.
local function purge_lock(lock)
  local id = lock.first
  while id ~= '' do
    local node = get_node(id)
    if is_evicted(id) then remove_node(lock, node) end
    if remaining_purge_steps <= 0 and lock.is_list then break end
    id, remaining_purge_steps = node.next, remaining_purge_steps - 1
  end
  lock.purged_at = evictions
  grant_waiters(lock)
end

local function load_lock(field)
  local lock = locks[field] or parse_lock(field)
  locks[field] = lock
  if lock.purged_at ~= evictions then purge_lock(lock) end
  return lock
end

-- Returns the value of a lock that needs no list. Otherwise marks all its nodes as changed.
local function encode_inline(lock)
  local entries, ids, is_exclusive, id = {}, {}, true, lock.first
  while id ~= '' do
    local node = nodes[id]
    entries[#entries + 1], ids[id], id = node.entry, true, node.next
    is_exclusive = is_exclusive and node.kind == 'exclusive'
  end
  local value = table.concat(entries, '\n')
  if #entries < 2 and lock.waiter_count == 0
    or is_exclusive and lock.holder_count == 1 and #value < MAX_INLINE_LENGTH then
    return value
  end
  lock.changed_ids = ids
end

-- A list remains one until it is empty. Otherwise a request could move to a field that the sweep
-- has passed.
local function encode_lock(lock)
  local value = not lock.is_list and encode_inline(lock)
  changes[lock.field] = value or lock.first == '' and '' or string_format(
    'list,%s,%s,%s,%d,%d,%s,%d,%d,%d', lock.first, lock.last, lock.first_waiter, lock.holder_count,
    lock.waiter_count, lock.held_kind, lock.held_permits, lock.permit_request_count, lock.capacity)
  if value then return end
  for id in pairs(lock.changed_ids) do
    local node = nodes[id]
    changes['request:' .. id] =
      node and node.previous .. ',' .. node.next .. ',' .. node.entry .. '\n' .. lock.field or ''
  end
end

-- Only a list can have a node that has not been read yet.
local function find_node(lock, request_id)
  return lock.is_list and get_node(request_id) or nodes[request_id]
end

-- Returns the first token, 0 if not granted, or the negated current capacity if that differs.
local function acquire_lock(lock, request, waits)
  local node = parse_entry('0 ' .. format_integer(now_ms) .. ' ' .. request)
  local existing = find_node(lock, node.id)
  if existing then return tonumber(match(existing.entry, '%d+')) end
  if node.capacity > 0 and lock.permit_request_count > 0 and node.capacity ~= lock.capacity then
    return -lock.capacity
  end
  local first_token = 0
  if lock.first_waiter == '' and is_compatible(lock, node) then
    first_token, node.entry = reserve_tokens(request)
    node.is_holder = true
  end
  if node.is_holder or waits then insert_node(lock, node) end
  return first_token
end

local function release_lock(lock, request_id)
  local node = find_node(lock, request_id)
  if node then
    remove_node(lock, node)
    grant_waiters(lock)
  end
  return 0
end

-- Runs the next command if it acquires or releases a lock, and returns whether it did.
local function run_lock_command()
  local index = body_start + 3 * done_count
  local opcode, field, operand = ARGV[index], ARGV[index + 1], ARGV[index + 2]
  if opcode ~= 'wait' and opcode ~= 'try' and opcode ~= 'release' then return false end
  done_count = done_count + 1
  results[done_count] = opcode == 'release' and release_lock(load_lock(field), sub(operand, 2, -2))
    or acquire_lock(load_lock(field), operand, opcode == 'wait')
  return true
end

local function write_locks()
  for _, lock in pairs(locks) do
    if next(lock.changed_ids) then encode_lock(lock) end
  end
  write_changes()
end

while done_count < command_count and run_lock_command() do end
if done_count == command_count and batch_kind == 'work' then
  write_locks()
  return {'ok', results}
end
