# What Prism, Ruby's own parser, sees in a file. labeller.py describes the rows.

require "prism"

ACCESS = { public: "public", protected: "limited", private: "private" }.freeze
DEFINERS = %i[attr attr_reader attr_writer attr_accessor].freeze
# Every object has these, or Ruby calls them itself.
ALWAYS_THERE = Object.instance_methods.map(&:to_s) + %w[
  initialize initialize_copy initialize_dup method_missing respond_to_missing?
  inherited included extended prepended const_missing new
]

# The statements of one class, module or file, in which `private` holds for what follows.
class Body
  def initialize(scope, rows)
    @scope, @rows, @access = scope, rows, "public"
  end

  def visit(node)
    case node
    when Prism::ClassNode, Prism::ModuleNode
      type(node.constant_path.slice, node.respond_to?(:superclass) && node.superclass, node.body)
    when Prism::SingletonClassNode then Body.new(@scope, @rows).visit(node.body)
    when Prism::DefNode then member(node.name, node.receiver ? "public" : @access)
    when Prism::AliasMethodNode then literals([node.new_name]).each { member(_1, @access) }
    when Prism::ConstantWriteNode then constant(node.name.to_s, node.value)
    when Prism::CallNode then call(node) unless node.receiver
    else node&.compact_child_nodes&.each { visit(_1) }
    end
  end

  private

  def literals(nodes) = nodes.select { _1.respond_to?(:unescaped) }.map(&:unescaped)

  def inherit(heir, base) = @rows << ["inherits", heir, base.slice[/[\w:]*/].gsub("::", ".")]

  def type(written, base, body)
    *outer, name = (written.start_with?("::") ? written : "#{@scope}.#{written}").split(/::|\./)
    @rows << ["type", outer.join("."), name, "public"]
    inner = Body.new(qualified = [*outer, name].join("."), @rows)
    inherit(qualified, base) if base
    literals(base.arguments&.arguments || []).each { inner.member(_1, "public") } if base.is_a?(Prism::CallNode)
    inner.visit(body)
  end

  def constant(name, value)
    if value.is_a?(Prism::CallNode) && value.slice.match?(/\A(Struct\.new|Class\.new|Module\.new|Data\.define)/)
      type(name, value, value.block&.body)
    else
      member(name, "public")
      inherit("#{@scope}.#{name}", value) if value.slice.match?(/\A[A-Z:][\w:]*\z/)
    end
  end

  def call(node)
    arguments = node.arguments&.arguments || []
    case node.name
    when *ACCESS.keys then arguments.empty? ? @access = ACCESS[node.name] : restrict(arguments, ACCESS[node.name])
    when :private_class_method, :private_constant then restrict(arguments, "private")
    when :module_function then arguments.empty? ? @access = "public" : restrict(arguments, "public")
    when :include, :extend, :prepend then arguments.each { inherit(@scope, _1) }
    when *DEFINERS then literals(arguments).each { member(_1, @access) }
    when :alias_method, :define_method then literals(arguments.take(1)).each { member(_1, @access) }
    when /\Adef_|delegate/ then literals(arguments).each { member(_1, @access, "borrowed") }
    end
  end

  def restrict(arguments, access)
    usual, @access = @access, access
    before = @rows.size
    arguments.each { visit(_1) }
    names = literals(arguments) + @rows.drop(before).map { _1[2] }
    @rows.each { _1[3] = access if _1[3] && _1[1] == @scope && names.include?(_1[2]) }
    @access = usual
  end

  protected

  # `name` and `name=` are one field. An operator has no name to search for.
  def member(name, access, kind = @scope.empty? ? "function" : "member")
    name = name.to_s[/\A(\w+[?!]?)=?\z/, 1] or return
    @rows << [ALWAYS_THERE.include?(name) ? "borrowed" : kind, @scope, name, access]
  end
end

$stdout.sync = true
$stdin.each_line(chomp: true) do |request|
  result = Prism.parse_lex_file(request.split("\t")[1])
  tree, tokens = result.value
  Body.new("", rows = result.success? ? [] : [["error"]]).visit(tree)
  names = tokens.map(&:first).select { %i[IDENTIFIER CONSTANT METHOD_NAME].include?(_1.type) }
  rows << ["mentions", names.map { "#{_1.value.chomp('=')}:#{_1.location.start_line}" }.join(" ")]
  puts rows.map { _1.join("\t") }, ""
end
