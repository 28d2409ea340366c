(package_declaration [(identifier) (scoped_identifier)] @package)
(import_declaration) @import
[(line_comment) (block_comment) (string_fragment) (multiline_string_fragment) (character_literal)] @prose

(class_declaration name: (_) @name) @type
(interface_declaration name: (_) @name) @type
(enum_declaration name: (_) @name) @type
(record_declaration name: (_) @name) @type
(annotation_type_declaration name: (_) @name) @type
(superclass (_) @base)
(super_interfaces (type_list (_) @base))
(extends_interfaces (type_list (_) @base))

(method_declaration name: (_) @name) @function
(annotation_type_element_declaration name: (_) @name) @function
(field_declaration declarator: (_ name: (_) @name)) @field
(constant_declaration declarator: (_ name: (_) @name)) @field
(record_declaration parameters: (_ (formal_parameter name: (_) @name) @field))
(enum_constant name: (_) @name) @member
[(block) (constructor_body)] @local

; Only an interface's members are public without saying so.
(program (_) @private)
(class_body (_) @private)
(enum_body_declarations (_) @private)
(_ (modifiers "private")) @private
(_ (modifiers ["public" "protected"])) @public

((method_declaration (modifiers (marker_annotation name: (_) @_annotation))) @override (#eq? @_annotation "Override"))
((method_declaration name: (_) @_name) @override (#any-of? @_name "toString" "equals" "hashCode" "clone" "finalize"))

; Lombok writes accessors for one field, or for all those of a class.
((field_declaration (modifiers) @_marks declarator: (_ name: (_) @implied))
  (#match? @_marks "@Getter\\b") (#set! spelled "get{Name}"))
((field_declaration (modifiers) @_marks declarator: (_ name: (_) @implied))
  (#match? @_marks "@Setter\\b") (#set! spelled "set{Name}"))
((class_declaration (modifiers) @_marks body: (_ (field_declaration declarator: (_ name: (_) @implied)) @_field))
  (#match? @_marks "@(Getter|Data|Value)\\b") (#not-match? @_field "\\bstatic\\b") (#set! spelled "get{Name}"))
((class_declaration (modifiers) @_marks body: (_ (field_declaration declarator: (_ name: (_) @implied)) @_field))
  (#match? @_marks "@(Setter|Data)\\b") (#not-match? @_field "\\b(static|final)\\b") (#set! spelled "set{Name}"))
