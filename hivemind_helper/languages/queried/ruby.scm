[(comment) (string_content) (heredoc_content) (uninterpreted)] @prose
; An `end` too many is taken for a variable.
((program (identifier) @error) (#eq? @error "end"))

(class name: (_) @name) @type @namespace @public
(module name: (_) @name) @type @namespace @public
((assignment left: (constant) @name right: (call receiver: (constant) @_maker method: (_) @_verb)) @type @namespace
  (#any-of? @_maker "Class" "Module" "Struct" "Data") (#any-of? @_verb "new" "define"))
((assignment left: (constant) @name right: (call receiver: (_) @base method: (_) @_verb block: (do_block)))
  @type @namespace (#eq? @_verb "new"))
; Ruby's own classes are only added to.
((program (_ name: (constant) @name) @extension)
  (#any-of? @name "Object" "Kernel" "Module" "Class" "String" "Symbol" "Array" "Hash" "Range" "Regexp" "Integer" "Float"
    "Numeric" "NilClass" "Enumerable" "Comparable" "Proc" "Time" "Date" "File" "Dir" "IO" "Pathname" "Set" "URI"))
(superclass (_) @base)
(assignment left: (constant) right: [(constant) (scope_resolution)] @base)
((call !receiver method: (_) @_verb arguments: (_ [(constant) (scope_resolution)] @base @import))
  (#any-of? @_verb "include" "extend" "prepend"))

; `class << self` is not captured, so its methods are those of its class.
((method name: (_) @name) @function (#not-eq? @name "initialize"))
((method name: (_) @_name) @local (#eq? @_name "initialize"))
(singleton_method name: (_) @name) @function @public
(alias name: (_) @name) @function
(assignment left: (constant) @name) @field @public
((call !receiver method: (_) @_verb arguments: (_ . (simple_symbol) @name)) @function
  (#any-of? @_verb "alias_method" "define_method" "scope"))
((call !receiver method: (_) @_verb arguments: (_ (simple_symbol) @name)) @field
  (#match? @_verb "^([cm]?attr_(reader|accessor)|attr|delegate)$"))
((call !receiver method: (_) @_verb arguments: (_ (simple_symbol) @implied))
  (#match? @_verb "^[cm]?attr_(writer|accessor)$") (#set! spelled "{name}="))
((call !receiver method: (_) @_verb arguments: (_ . (_) (simple_symbol) @name)) @function
  (#eq? @_verb "def_delegators"))
((call !receiver method: (_) @_verb arguments: (_ (simple_symbol) @name .)) @function (#eq? @_verb "def_delegator"))
((call receiver: (constant) @_maker arguments: (_ (simple_symbol) @name @field)) (#any-of? @_maker "Struct" "Data"))
((call !receiver method: (_) @_verb arguments: (_ (simple_symbol) @name)) @field
  (#any-of? @_verb "belongs_to" "has_one" "has_many"))
; A list of words may be looped over to define methods, and so may any call in a class's body: `property :total`.
[(string_array) (symbol_array)] @opaque
(class body: (_ (call arguments: (_ [(simple_symbol) (pair)] @opaque))))
(module body: (_ (call arguments: (_ [(simple_symbol) (pair)] @opaque))))
(singleton_class body: (_ (call arguments: (_ [(simple_symbol) (pair)] @opaque))))

((body_statement (identifier) @section) (#any-of? @section "private" "protected" "public" "module_function"))
((call !receiver method: (_) @_verb arguments: (_ [(method) (call)] @private)) (#eq? @_verb "private"))
((call !receiver method: (_) @_verb
   arguments: (_ [(simple_symbol) @private_name (singleton_method name: (_) @private_name)]))
  (#any-of? @_verb "private" "private_class_method" "private_constant"))
((call !receiver method: (_) @_verb arguments: (_ (method) @public)) (#any-of? @_verb "public" "protected"))

((method body: (_) @_body) @override (#match? @_body "(?m)^[^#\\n]*\\bsuper\\b"))
((_ name: (identifier) @_name) @override
  (#any-of? @_name "to_s" "inspect" "hash" "eql?" "dup" "clone" "freeze" "method_missing" "respond_to?"
    "respond_to_missing?" "initialize_copy" "included" "extended" "inherited" "new"))
