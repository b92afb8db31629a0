// Gives scripts what they have in Maxwell: Java's maps, strings and logger. Returns the function that runs a hook.
(function (global, writeLog) {
  'use strict';

  function addMethods(target, methods) {
    Object.keys(methods).forEach(function (name) {
      Object.defineProperty(target, name, {value: methods[name], writable: true, configurable: true});
    });
  }

  function same(other) { return this.valueOf() === other; }
  function whole() { return Math.trunc(this); }
  function length() { return this.length; }
  function isEmpty() { return this.length === 0; }
  function contains(item) { return this.indexOf(item) >= 0; }

  addMethods(String.prototype, {
    equals: same, contains: contains, isEmpty: isEmpty,
    equalsIgnoreCase: function (other) { return other !== null && this.toLowerCase() === String(other).toLowerCase(); },
    replaceAll: function (pattern, text) { return this.replace(new RegExp(pattern, 'g'), text); },
    matches: function (pattern) { return new RegExp('^(?:' + pattern + ')$').test(this); }
  });
  addMethods(Number.prototype, {equals: same, intValue: whole, longValue: whole, doubleValue: Number.prototype.valueOf});
  addMethods(Array.prototype, {
    size: length, isEmpty: isEmpty, contains: contains, toArray: Array.prototype.slice,
    get: function (index) { return this[index]; },
    add: function (item) { return this.push(item) > 0; },
    iterator: function () {
      var items = this, next = 0;
      return {hasNext: function () { return next < items.length; }, next: function () { return items[next++]; }};
    }
  });

  // Its entries are its own properties, so indexing works too.
  function JavaMap() {}
  JavaMap.prototype = Object.create(null);
  function has(map, key) { return Object.prototype.hasOwnProperty.call(map, key); }
  function valueIn(map, key) { return has(map, key) ? map[key] : null; }
  addMethods(JavaMap.prototype, {
    get: function (key) { return valueIn(this, key); },
    getOrDefault: function (key, fallback) { return has(this, key) ? this[key] : fallback; },
    put: function (key, value) { var old = valueIn(this, key); this[key] = value; return old; },
    putIfAbsent: function (key, value) { var old = valueIn(this, key); if (old === null) this[key] = value; return old; },
    putAll: function (other) { Object.keys(other).forEach(function (key) { this[key] = other[key]; }, this); },
    remove: function (key) { var old = valueIn(this, key); delete this[key]; return old; },
    clear: function () { Object.keys(this).forEach(function (key) { delete this[key]; }, this); },
    containsKey: function (key) { return has(this, key); },
    containsValue: function (value) { return JavaMap.prototype.values.call(this).contains(value); },
    size: function () { return Object.keys(this).length; },
    isEmpty: function () { return Object.keys(this).length === 0; },
    keySet: function () { return Object.keys(this); },
    values: function () { return Object.keys(this).map(function (key) { return this[key]; }, this); },
    forEach: function (visit) { Object.keys(this).forEach(function (key) { visit(key, this[key]); }, this); },
    entrySet: function () {
      var map = this;
      return Object.keys(map).map(function (key) {
        return {key: key, value: map[key], getKey: function () { return key; }, getValue: function () { return map[key]; },
                setValue: function (value) { map[key] = value; }};
      });
    },
    toString: function () {
      return '{' + Object.keys(this).map(function (key) { return key + '=' + this[key]; }, this).join(', ') + '}';
    }
  });

  // The value of a JSON column.
  function Document(json) { this.json = json; }
  addMethods(Document.prototype, {
    toString: function () { return this.json; },
    toJSON: function () { return JSON.parse(this.json); }
  });

  function withEscapedSurrogates(json) {
    return json.replace(/[\ud800-\udfff]/g, function (unit) {
      return '\\u' + unit.charCodeAt(0).toString(16).toUpperCase();
    });
  }

  // What a script throws need not be an Error, and so need not know its line.
  Duktape.errThrow = function (thrown) {
    Duktape.lastTrace = (thrown instanceof Error ? thrown : new Error()).stack;
    return thrown;
  };

  global.logger = {};
  ['trace', 'debug', 'info', 'warn', 'error'].forEach(function (name, rank) {
    global.logger[name] = function (text) {
      var values = Array.prototype.slice.call(arguments, 1);
      var line = String(text).replace(/\{\}/g, function (mark) { return values.length > 0 ? values.shift() : mark; });
      writeLog(Math.max(rank - 1, 0), new TextEncoder().encode(line));
    };
  });
  global.print = function () { global.logger.info('{}', Array.prototype.join.call(arguments, ' ')); };

  // Each member is [name, value, whether the value is a document's text].
  function mapOf(members) {
    var map = new JavaMap();
    members.forEach(function (member) {
      if (member[2]) member[1] = new Document(member[1]);
      map[member[0]] = Array.isArray(member[1]) ? member[1].slice() : member[1];
    });
    return map;
  }

  // A number has only 53 bits here, so one that is moved to another name takes its digits along.
  function originOf(value, name, map, members, places) {
    if (has(places, name)) {
      var old = members[places[name]][1];
      if (old === value || (Array.isArray(old) && JSON.stringify(old) === JSON.stringify(value))) return places[name];
    }
    var origin = -1;
    for (var i = 0; typeof value === 'number' && i < members.length; ++i) {
      if (members[i][1] === value && (origin < 0 || !has(map, members[i][0]))) origin = i;
    }
    return origin;
  }

  // Each is [name, JSON text] or [name, the index of the member whose text it has].
  function membersOf(map, members) {
    var places = Object.create(null);
    members.forEach(function (member, index) { places[member[0]] = index; });
    var names = members.map(function (member) { return member[0]; }).filter(has.bind(null, map));
    return names.concat(Object.keys(map).filter(function (name) { return !has(places, name); })).map(function (name) {
      var value = map[name];
      var origin = originOf(value, name, map, members, places);
      return [name, origin >= 0 ? origin : withEscapedSurrogates(JSON.stringify(value) || 'null')];
    });
  }

  function Row() {}
  ['database', 'table', 'type', 'position', 'xid', 'server_id', 'thread_id', 'timestamp', 'query', 'sql', 'change',
   'partitions', 'data', 'old_data', 'extra_attributes', 'kafka_topic', 'partition_string'].forEach(function (name) {
    var stem = name[0].toUpperCase() + name.slice(1);
    Row.prototype[name] = null;
    Row.prototype['get' + stem] = function () { return this[name]; };
    Row.prototype['set' + stem] = function (value) { this[name] = value; };
  });
  Row.prototype.suppress = function () { this.suppressed = true; };

  function textOf(value) { return value === null || value === undefined ? null : String(value); }

  var state = new JavaMap();
  return function (input) {
    var event = JSON.parse(input);
    var row = Object.setPrototypeOf(event.facts, Row.prototype);
    row.data = mapOf(event.data);
    row.old_data = mapOf(event.old_data);
    row.extra_attributes = new JavaMap();
    row.query = event.query;
    if (row.change) Object.setPrototypeOf(row.change, JavaMap.prototype);
    var hook = (event.is_ddl && global.process_ddl) || global.process_row;
    if (hook) hook(row, state);
    return withEscapedSurrogates(JSON.stringify({
      suppressed: row.suppressed === true, query: textOf(row.query), topic: textOf(row.kafka_topic),
      partition_string: textOf(row.partition_string), data: membersOf(row.data, event.data),
      old_data: membersOf(row.old_data, event.old_data), extra_attributes: membersOf(row.extra_attributes, [])
    }));
  };
})
