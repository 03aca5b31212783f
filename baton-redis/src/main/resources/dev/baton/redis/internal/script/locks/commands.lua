---- Run the rest of the batch.

local own_session
if batch_kind ~= 'work' then
  prefetch_fields('session:' .. session, 'revoked:' .. session, 'sequence', 'clock',
    'next_deadline', 'overdue', 'view_version', 'backlog')
  correct_backward_step()
  own_session = read_session(session)
  if join then
    last_token = math.max(last_token, join.highest_token)
    -- The hash that had the end of the migration may have been lost.
    if grace and grace.min_end_ms == 0 and join.migration_remaining_ms > 0 then
      grace.min_end_ms = now_ms + join.migration_remaining_ms
      changes.grace = encode_grace()
    end
  end
  if not own_session then
    -- Such a session ignores the grace period, so it must not exist yet.
    if join.grace_ms == 0 and grace and now_ms < grace.min_end_ms then
      changes[batch_field] = nil
      write_changes()
      return {'migrating', grace.min_end_ms - now_ms}
    end
    local mismatch_error = join.grace_ms > 0 and check_lease_and_grace()
    if mismatch_error then return mismatch_error end
    own_session = create_session()
  end
  renew_session(own_session)
  -- The sweep reads stored fields, so it precedes the evictions of this batch.
  if evictions ~= swept then sweep_page() end
  grant_backlog()
  read_bucket('records:' .. changes.sequence % RECORD_BUCKET_COUNT)
end

local function run_other_command(opcode, field, operand)
  if opcode == 'reclaim' then
    return reclaim_lock(load_lock(field), operand)
  elseif opcode == 'update_token' then
    update_token(load_lock(field), operand)
  elseif opcode == 'inspect' then
    local lock = load_lock(field)
    return {describe_holders(lock, MAX_INSPECTED_HOLDERS),
      get_owner(lock.first_waiter) == session and 1 or 0}
  elseif opcode == 'revoke' then
    return revoke_grant(load_lock(field), tonumber(operand)) and 1 or 0
  elseif opcode == 'acknowledge' then
    acknowledge_revocation(operand)
  elseif opcode == 'list' then
    return list_locks(match(operand, '^(%d+) (.*)$'))
  elseif opcode == 'read' then
    local record = read_bucket(field)[operand]
    return record and {record[1], record[2], math.max(0, now_ms - record[3])} or {}
  elseif opcode == 'write' or opcode == 'restore' then
    return write_record(field, operand, opcode == 'write')
  elseif opcode == 'report' then
    handle_report(sub(operand, 1, 1), sub(operand, 3))
  elseif opcode == 'end_grace' then
    end_grace()
  elseif opcode == 'admit' then
    for id in string.gmatch(operand, '%S+') do admit_session(id) end
  elseif opcode == 'evict' then
    -- The operand is the sequence that was nominated, or 'own' for a former session of the client.
    local record = read_session(match(field, ':(.*)'))
    if record and (operand == 'own' or operand == record.sequence) then
      remove_session(record.id)
      evictions = evictions + 1
      changes.evictions, changes.next_deadline = format_integer(evictions), '0'
    end
  elseif opcode == 'close' and operand == 'empty' then
    remove_session(session)
  end
  return 0
end

while done_count < command_count do
  if not run_lock_command() then
    local index = body_start + 3 * done_count
    done_count = done_count + 1
    results[done_count] = run_other_command(ARGV[index], ARGV[index + 1], ARGV[index + 2])
  end
end
