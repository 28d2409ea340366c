(namespace_definition name: (_) @package)
(namespace_use_declaration) @import
[(comment) (string_content) (nowdoc_string) (text)] @prose

(class_declaration name: (_) @name) @type
(interface_declaration name: (_) @name) @type
(trait_declaration name: (_) @name) @type
(enum_declaration name: (_) @name) @type
(base_clause (_) @base)
(class_interface_clause (_) @base)
(use_declaration [(name) (qualified_name)] @base)

(function_definition name: (_) @name) @function
; Nobody calls `__construct` and its like by name.
((method_declaration name: (_) @name) @function (#not-match? @name "^__"))
(use_as_clause (_) (name) @name .) @function
(property_declaration (property_element name: (_) @name)) @field
(property_promotion_parameter name: (_) @name) @field
(const_declaration (const_element . (name) @name)) @field
(enum_case name: (_) @name) @member
(method_declaration body: (_) @local)
[(anonymous_class) (anonymous_function)] @local

((_ (visibility_modifier) @_word) @private (#eq? @_word "private"))
((method_declaration) @override (#match? @override "\\bparent::|#\\[\\\\?Override\\]"))
