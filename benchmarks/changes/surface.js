// Reads {path, text, root} lines, and answers each with what the TypeScript compiler says that the file exports.
// With `root`, a folder that holds the whole project, that includes what types inherit from other files.
const ts = require("typescript");

// Optional members and parameters are listed apart, since a new one does not retype the field that holds it.
function withoutOptional(_, node) {
  const needed = (list) => list.filter((each) => !each.questionToken);
  if (ts.isFunctionTypeNode(node)) return ts.factory.createFunctionTypeNode(node.typeParameters, needed(node.parameters), node.type);
  return ts.isTypeLiteralNode(node) ? ts.factory.createTypeLiteralNode(needed(node.members)) : node;
}
const printer = ts.createPrinter({ removeComments: true }, { substituteNode: withoutOptional });

function optional(node, file, found = []) {
  if (node?.questionToken && (ts.isTypeLiteralNode(node.parent) || ts.isParameter(node))) found.push(spelled(node, file));
  node?.forEachChild((child) => void optional(child, file, found));
  return found;
}

function spelled(node, file) {
  if (!node) return "";
  if (ts.isParenthesizedTypeNode(node)) return spelled(node.type, file);
  if (ts.isUnionTypeNode(node)) return node.types.map((each) => spelled(each, file)).sort().join("|");
  return printer.printNode(ts.EmitHint.Unspecified, node, file).replace(/[\s;,]/g, "").replace(/'/g, '"');
}

function alone(path, text) {
  const file = ts.createSourceFile(path, text, ts.ScriptTarget.Latest, true);
  const options = { noLib: true, noResolve: true, allowJs: true, types: [] };
  const host = { ...ts.createCompilerHost(options), getSourceFile: (name) => (name === path ? file : undefined) };
  return ts.createProgram([path], options, host);
}

function inProject(path) {
  const config = ts.findConfigFile(path, ts.sys.fileExists);
  const given = config && ts.getParsedCommandLineOfConfigFile(config, {}, { ...ts.sys, onUnRecoverableConfigFileDiagnostic() {} });
  const resolution = { module: ts.ModuleKind.ESNext, moduleResolution: ts.ModuleResolutionKind.Bundler };
  return ts.createProgram([path], { ...given?.options, ...resolution, allowJs: true, types: [] });
}

function surface(path, text, root) {
  const program = root ? inProject(`${root}/${path}`) : alone(path, text);
  const checker = program.getTypeChecker();
  const file = program.getSourceFile(program.getRootFileNames()[0]);
  if (!file || file.parseDiagnostics.length) return null;
  const found = {};
  const signature = (node) => {
    const callable = node.parameters ? node : node.initializer?.parameters && node.initializer;
    const given = callable?.parameters.map((each) => spelled(each.type, file) + (each.questionToken || each.initializer ? "?" : ""));
    return callable ? `(${given})${spelled(callable.type, file)}` : "";
  };
  for (const exported of file.symbol ? checker.getExportsOfModule(file.symbol) : []) {
    const symbol = exported.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(exported) : exported;
    const node = symbol.declarations?.[0];
    const name = (exported.name === "default" && node?.name?.text) || exported.name;
    const ways = [...(found[name]?.ways ?? []), exported.name].sort(); // by which importers ask for it
    found[name] = { ways, type: node ? signature(node) + (node.heritageClauses ?? []).map((each) => spelled(each, file)) : "" };
    found[name].passed_on = node?.getSourceFile() !== file;
    if (!node || !(symbol.flags & ts.SymbolFlags.Type)) continue;
    const type = checker.getDeclaredTypeOfSymbol(symbol);
    if (ts.isTypeAliasDeclaration(node) && !ts.isTypeLiteralNode(node.type)) found[name].type = spelled(node.type, file);
    const listed = ts.isEnumDeclaration(node) ? symbol.exports.values() : type.isUnion() ? [] : type.getProperties();
    for (const member of listed) {
      const place = member.declarations?.[0];
      if (!place || /^[_#]/.test(member.name) || ts.getCombinedModifierFlags(place) & ts.ModifierFlags.NonPublicAccessibilityModifier) continue;
      found[`${name}.${member.name}`] = {
        type: signature(place) || spelled(place.type, place.getSourceFile()),
        optional: optional(place.type, place.getSourceFile()),
        field: !signature(place) && place.pos >= node.pos && place.end <= node.end,
        needed: !place.questionToken && !ts.isClassDeclaration(node) && !ts.isEnumDeclaration(node),
      };
    }
    const constructor = node.members?.find(ts.isConstructorDeclaration);
    if (constructor) found[name].type += signature(constructor);
  }
  for (const statement of file.statements) {
    if (ts.isExportDeclaration(statement) && !statement.exportClause) found[`*${statement.moduleSpecifier.text.replaceAll(".", "")}`] = { type: "" };
  }
  return found;
}

require("readline").createInterface({ input: process.stdin }).on("line", (line) => {
  const { path, text, root } = JSON.parse(line);
  console.log(JSON.stringify(surface(path, text, root)));
});
