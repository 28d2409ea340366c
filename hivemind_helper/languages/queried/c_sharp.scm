(namespace_declaration name: (_) @name) @namespace
(file_scoped_namespace_declaration name: (_) @package)
(using_directive) @import
[(comment) (documentation_comment) (string_literal) (verbatim_string_literal) (raw_string_literal) (string_content)
 (character_literal) (preproc_arg)] @prose

(class_declaration name: (_) @name) @type
(struct_declaration name: (_) @name) @type
(interface_declaration name: (_) @name) @type
(record_declaration name: (_) @name) @type
(enum_declaration name: (_) @name) @type
(delegate_declaration name: (_) @name) @type
(base_list (_) @base)

(method_declaration name: (_) @name) @function
(local_function_statement name: (_) @name) @function @local
(property_declaration name: (_) @name) @field
(event_declaration name: (_) @name) @field
(field_declaration (variable_declaration (variable_declarator name: (_) @name))) @field
(event_field_declaration (variable_declaration (variable_declarator name: (_) @name))) @field
(record_declaration (parameter_list (parameter name: (_) @name) @field))
(enum_member_declaration name: (_) @name) @member
((method_declaration parameters: (_ . (parameter (modifier) @_word type: (_) @receiver))) (#eq? @_word "this"))

; `internal` counts as public: teammates work in the same assembly.
(class_declaration body: (_ (_) @private))
(struct_declaration body: (_ (_) @private))
(record_declaration body: (_ (_) @private))
((_ (modifier) @_word) @private (#any-of? @_word "private" "file"))
((_ (modifier) @_word) @public (#any-of? @_word "public" "protected" "internal"))

((_ (modifier) @_word) @override (#eq? @_word "override"))
(_ (explicit_interface_specifier)) @override
