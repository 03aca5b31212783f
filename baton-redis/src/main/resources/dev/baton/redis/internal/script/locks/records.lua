---- Versioned records. A bucket is a JSON object of name: [version, text, written ms, expiry ms].

local function write_bucket(field, bucket)
  changes[field] = next(bucket) and cjson.encode(bucket) or ''
end

-- Returns the unexpired records, and deletes the others.
local function read_bucket(field)
  local bucket = read_field(field) == '' and {} or cjson.decode(read_field(field))
  local pruned = false
  for name, record in pairs(bucket) do
    if record[4] <= now_ms then bucket[name], pruned = nil, true end
  end
  if pruned then write_bucket(field, bucket) end
  return bucket
end

-- Versions are fixed-width strings, because they can exceed 2^53.
local function write_record(field, operand, replaces_same_version)
  local version, age_ms, retention_ms, text, name =
    match(operand, '^(%d+) (%d+) (%d+) ([^\n]*)\n(.*)$')
  local bucket = read_bucket(field)
  local stored_version = bucket[name] and bucket[name][1] or ''
  if stored_version > version or (stored_version == version and not replaces_same_version) then
    return 0
  end
  bucket[name] = {version, text, now_ms - age_ms, now_ms - age_ms + retention_ms}
  write_bucket(field, bucket)
  return 1
end
