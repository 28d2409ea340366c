(mod_item name: (_) @name body: (_)) @namespace
(use_declaration) @import
(use_declaration (visibility_modifier)) @reexport
[(line_comment) (block_comment) (string_content) (char_literal)] @prose

(struct_item name: (_) @name) @type
(enum_item name: (_) @name) @type
(union_item name: (_) @name) @type
(trait_item name: (_) @name) @type
(type_item name: (_) @name) @type
(impl_item type: (_) @name) @extension
(impl_item trait: (_) @base)
(trait_item bounds: (_ (_) @base))
(type_item type: (_) @base)

(function_item name: (_) @name) @function
(function_signature_item name: (_) @name) @function
(associated_type name: (_) @name) @field
(const_item name: (_) @name) @field
(static_item name: (_) @name) @field
(field_declaration name: (_) @name) @field
(enum_variant name: (_) @name) @member
(block) @local
((attribute_item) @_attribute . [(attribute_item) (line_comment)]* . [(mod_item) (impl_item) (function_item)] @local
  (#match? @_attribute "^#\\[cfg\\((all\\()?test\\b"))
(source_file [(macro_invocation) (expression_statement) (macro_definition)] @opaque)
(declaration_list [(macro_invocation) (expression_statement)] @opaque)

; `pub(crate)` counts as public: teammates work in the same crate.
[(struct_item) (enum_item) (union_item) (trait_item) (type_item) (function_item) (function_signature_item)
 (const_item) (static_item) (field_declaration)] @private
(_ (visibility_modifier)) @public
(trait_item body: (_ (_) @public))
(impl_item trait: (_) body: (_ (_) @public @override))
