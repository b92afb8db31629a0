// Gives scripts what they have in Maxwell: Java's maps, lists, strings, numbers and logger.
(function (natives) {
  'use strict';
  const {writeLog, noteThrow, digitsOf, numberOf} = natives;

  function addMethods(target, methods) {
    for (const name of Reflect.ownKeys(methods))
      Object.defineProperty(target, name, {value: methods[name], writable: true, configurable: true});
    return target;
  }

  const compare = (a, b) => a < b ? -1 : a > b ? 1 : 0;
  const pattern = (text, flags) => text instanceof RegExp ? text : new RegExp(text, flags);
  function isEmpty() { return this.length === 0; }
  function contains(item) { return this.indexOf(item) >= 0; }

  const replaceAll = String.prototype.replaceAll;
  addMethods(String.prototype, {
    contains, isEmpty,
    equals(other) { return this.valueOf() === other; },
    equalsIgnoreCase(other) { return other !== null && this.toLowerCase() === String(other).toLowerCase(); },
    compareTo(other) { return compare(this.valueOf(), String(other)); },
    isBlank() { return this.trim() === ''; },
    strip() { return this.trim(); },
    replaceAll(regex, text) { return replaceAll.call(this, pattern(regex, 'g'), text); },
    replaceFirst(regex, text) { return this.replace(pattern(regex), text); },
    matches(regex) { return new RegExp('^(?:' + regex + ')$').test(this); },
    hashCode() {
      let hash = 0;
      for (let i = 0; i < this.length; ++i) hash = Math.imul(hash, 31) + this.charCodeAt(i) | 0;
      return hash;
    },
  });

  // Compares numbers by all of their digits.
  function compareNumbers(a, b) {
    const parts = [a, b].map(each => /^(-?\d+)\.?(\d*)$/.exec(each.toString()));
    if (parts.includes(null)) return compare(Number(a), Number(b));
    const scale = Math.max(parts[0][2].length, parts[1][2].length);
    return compare(...parts.map(([, whole, fraction]) => BigInt(whole + fraction.padEnd(scale, '0'))));
  }

  const numberMethods = {
    compareTo(other) { return compareNumbers(this, other); },
    toPlainString() { return this.toString(); },
    doubleValue() { return Number(this); },
    floatValue() { return Number(this); },
  };
  const numberToString = Number.prototype.toString;
  addMethods(addMethods(Number.prototype, numberMethods), {
    toString(radix) { return (radix === undefined && digitsOf(this)) || numberToString.call(this, radix); },
    equals(other) { return this.valueOf() === other; },
    intValue() { return Math.trunc(this); },
    longValue() { return Math.trunc(this); },
    toBigInt() { return BigInt(Math.trunc(this)); },
  });

  // JSON.stringify() has no way to take finished text, so a mark stands for that until the end.
  const mark = 'raw' + Math.random().toString(36).slice(2);
  const marks = new RegExp('"' + mark + '(\\d+)"', 'g');
  const stringify = JSON.stringify;
  let rawTexts = null;
  const raw = (text, otherwise) => rawTexts ? mark + (rawTexts.push(text) - 1) : otherwise;
  addMethods(JSON, {
    stringify(...all) {
      const outer = rawTexts;
      const texts = rawTexts = [];
      try {
        const json = stringify(...all);
        return texts.length > 0 ? json?.replace(marks, (_, index) => texts[index]) : json;
      } finally {
        rawTexts = outer;
      }
    },
  });

  // A number with more digits than a double has. With + an integer is a BigInt, which joins text exactly, and
  // refuses to be added to a number.
  const longPrototype = addMethods(addMethods(Object.create(Object.prototype), numberMethods), {
    [Symbol.toPrimitive](hint) {
      const digits = digitsOf(this);
      return hint === 'string' ? digits : hint === 'number' || digits.includes('.') ? Number(digits) : BigInt(digits);
    },
    valueOf() { return Number(this); },
    toString(radix) { return radix === undefined ? digitsOf(this) : this.toBigInt().toString(radix); },
    toFixed(scale) { return !scale && !digitsOf(this).includes('.') ? digitsOf(this) : Number(this).toFixed(scale); },
    toPrecision(digits) { return Number(this).toPrecision(digits); },
    toExponential(digits) { return Number(this).toExponential(digits); },
    toJSON() { return raw(digitsOf(this), Number(this)); },
    equals(other) { return typeof other !== 'number' && digitsOf(this) === String(other); },
    intValue() { return this.longValue(); },
    longValue() { return numberOf(this.toBigInt()); },
    toBigInt() { return BigInt(digitsOf(this).split('.')[0]); },
  });
  addMethods(BigInt.prototype, {toJSON() { return raw(this.toString(), Number(this)); }});

  // The value of a JSON column. MariaDB's can be any text.
  const documentPrototype = addMethods({}, {
    toString() { return this.json; },
    toJSON() {
      try {
        return raw(this.json.replace(/[\r\n]/g, ' '), JSON.parse(this.json));
      } catch {
        return this.json;
      }
    },
  });

  function iterator() {
    const items = Array.from(this);
    let next = 0;
    return {hasNext: () => next < items.length, next: () => items[next++]};
  }
  addMethods(Array.prototype, {
    isEmpty, contains, iterator,
    toArray: Array.prototype.slice,
    size() { return this.length; },
    get(index) { return this[index]; },
    set(index, item) { return this.splice(index, 1, item)[0]; },
    add(item) { return this.push(item) > 0; },
    addAll(items) { return this.length < this.push(...items); },
    containsAll(items) { return Array.from(items).every(contains, this); },
    remove(item) {
      const index = typeof item === 'number' ? item : this.indexOf(item);
      const removed = index >= 0 ? this.splice(index, 1) : [];
      return typeof item === 'number' ? removed[0] : removed.length > 0;
    },
    clear() { this.length = 0; },
  });

  // A map's entries are its own properties, so indexing works too.
  const {keys, values, hasOwn} = Object;
  const valueIn = (map, key) => hasOwn(map, key) ? map[key] : null;
  function removeKeys(map, isRemoved) {
    return keys(map).filter(key => isRemoved(key) && delete map[key]).length > 0;
  }
  // As in Java, removing a key removes its entry.
  const viewOf = (map, items) => addMethods(items, {
    remove(key) { return hasOwn(map, key) && delete map[key]; },
    removeAll(others) { return removeKeys(map, key => Array.from(others).includes(key)); },
    retainAll(others) { return removeKeys(map, key => !Array.from(others).includes(key)); },
    removeIf(test) { return removeKeys(map, test); },
  });
  const javaMap = addMethods(Object.create(null), {
    get(key) { return valueIn(this, key); },
    getOrDefault(key, fallback) { return hasOwn(this, key) ? this[key] : fallback; },
    put(key, value) { const old = valueIn(this, key); this[key] = value; return old; },
    putIfAbsent(key, value) { const old = valueIn(this, key); if (old === null) this[key] = value; return old; },
    computeIfAbsent(key, make) { return valueIn(this, key) ?? (this[key] = make(key)); },
    replace(key, value) { return hasOwn(this, key) ? javaMap.put.call(this, key, value) : null; },
    putAll(other) { Object.assign(this, other); },
    remove(key) { const old = valueIn(this, key); delete this[key]; return old; },
    clear() { removeKeys(this, () => true); },
    containsKey(key) { return hasOwn(this, key); },
    containsValue(value) { return values(this).includes(value); },
    size() { return keys(this).length; },
    isEmpty() { return keys(this).length === 0; },
    keySet() { return viewOf(this, keys(this)); },
    values() { return values(this); },
    forEach(visit) { for (const key of keys(this)) visit(key, this[key]); },
    entrySet() {
      return keys(this).map(key => ({
        key, value: this[key], getKey: () => key, getValue: () => this[key], setValue: value => { this[key] = value; },
      }));
    },
    toString() { return '{' + keys(this).map(key => key + '=' + this[key]).join(', ') + '}'; },
  });
  const newMap = entries => Object.assign(Object.create(javaMap), entries);

  function HashMap(entries) { return newMap(typeof entries === 'object' ? entries : {}); }
  function ArrayList(items) { return typeof items === 'object' ? Array.from(items) : []; }
  function HashSet(items) {
    const set = new Set(typeof items === 'object' ? items : []);
    return addMethods(set, {
      iterator, contains: set.has, remove: set.delete,
      add(item) { return !set.has(item) && Set.prototype.add.call(set, item) === set; },
      size: () => Reflect.get(Set.prototype, 'size', set),
      isEmpty: () => set.size() === 0,
      toJSON: () => Array.from(set),
    });
  }
  const java = {
    lang: {System: {currentTimeMillis: Date.now}},
    util: {HashMap, LinkedHashMap: HashMap, ArrayList, HashSet, Arrays: {asList: (...items) => items.flat()}},
  };

  const logger = {};
  ['trace', 'debug', 'info', 'warn', 'error'].forEach((name, rank) => {
    logger[name] = (text, ...all) => writeLog(
      Math.max(rank - 1, 0), String(text).replace(/\{\}/g, place => all.length > 0 ? String(all.shift()) : place));
  });

  addMethods(Object.prototype, {$length() { return typeof this.length === 'function' ? this.length() : this.length; }});
  addMethods(globalThis, {
    logger, java,
    print(...all) { logger.info('{}', all.join(' ')); },
    Java: {
      from: items => Array.from(items),
      type(name) {
        const found = name.split('.').reduce((outer, part) => outer?.[part], {java});
        if (found === undefined) throw new TypeError('rowcast runs no Java, and has no class like ' + name);
        return found;
      },
    },
    $each: items => items === null || items === undefined ? [] : Symbol.iterator in Object(items) ? items : values(items),
    $here: noteThrow,
    $long: numberOf,
  });

  const rowPrototype = addMethods({}, {suppress() { this.suppressed = true; }});
  for (const name of ['database', 'table', 'type', 'position', 'xid', 'server_id', 'thread_id', 'timestamp', 'query', 'sql',
                      'change', 'partitions', 'data', 'old_data', 'extra_attributes', 'kafka_topic', 'partition_string']) {
    const stem = name[0].toUpperCase() + name.slice(1);
    addMethods(rowPrototype, {
      [name]: null,
      ['get' + stem]() { return this[name]; },
      ['set' + stem](value) { this[name] = value; },
    });
  }

  return {
    longPrototype, documentPrototype, rowPrototype,
    mapPrototype: Object.create(javaMap),
    state: newMap(),
    // Maxwell's format escapes the characters beyond U+FFFF.
    toJson: value => JSON.stringify(value)?.replace(/[\ud800-\udfff]/g, unit => '\\u' + unit.charCodeAt(0).toString(16).toUpperCase()),
    addFacts(row, json) {
      Object.assign(row, JSON.parse(json));
      if (row.change) row.change = newMap(row.change);
    },
    replaceEntries(map, other) {
      const entries = {...other};
      removeKeys(map, key => !hasOwn(entries, key));
      Object.assign(map, entries);
    },
  };
})
