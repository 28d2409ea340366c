(package_header (qualified_identifier) @package)
(import) @import
[(line_comment) (block_comment) (string_content) (character_literal)] @prose
((identifier) @prose (#match? @prose " "))
; The grammar reads scripts too, so it takes a misspelled declaration for a statement.
(source_file [(infix_expression) (call_expression) (annotated_expression) (assignment) (identifier)] @error)

(class_declaration name: (_) @name) @type
(object_declaration name: (_) @name) @type
(type_alias type: (_) @name) @type
(type_alias (user_type) @base)
(delegation_specifier) @base

; A companion is not captured, so its members are those of its class.
(function_declaration name: (_) @name) @function
(property_declaration (variable_declaration . (identifier) @name)) @field
(class_parameter (identifier) @name . ":") @field
(enum_entry (identifier) @name) @member
(function_declaration [(user_type) (nullable_type)] @receiver name: (_))
(property_declaration [(user_type) (nullable_type)] @receiver (variable_declaration))
[(block) (lambda_literal) (object_literal)] @local

((_ (modifiers (visibility_modifier) @_word)) @private (#eq? @_word "private"))
((class_parameter) @private (#not-match? @private "\\bva[lr]\\s"))
((companion_object (modifiers (visibility_modifier) @_word)) @local (#eq? @_word "private"))
((_ (modifiers (member_modifier) @_word)) @override (#eq? @_word "override"))
