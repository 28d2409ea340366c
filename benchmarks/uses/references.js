// Prints sampled fields of a project and the places that refer to them, by TypeScript's language service.
// Arguments: the checkout, how many fields, and a seed. Standard input: the files, one a line.
const crypto = require("crypto");
const fs = require("fs");
const path = require("path");
const ts = require("typescript");

const [root, count, seed] = process.argv.slice(2);
const files = fs.readFileSync(0, "utf8").split("\n").filter(Boolean);
const own = new Set(files);

// Each file is compiled with the options of the tsconfig nearest to it.
const groups = new Map();
for (const file of files) {
  const found = ts.findConfigFile(path.dirname(path.join(root, file)), ts.sys.fileExists);
  const config = found && found.startsWith(root) ? found : "";
  groups.set(config, [...(groups.get(config) ?? []), path.join(root, file)]);
}

function service(config, names) {
  const host = { ...ts.sys, onUnRecoverableConfigFileDiagnostic() {} };
  const options = { jsx: ts.JsxEmit.Preserve, ...(config && ts.getParsedCommandLineOfConfigFile(config, {}, host)?.options) };
  return ts.createLanguageService({
    ...ts.sys,
    useCaseSensitiveFileNames: () => true,
    getCurrentDirectory: () => (config ? path.dirname(config) : root),
    getCompilationSettings: () => options,
    getScriptFileNames: () => names,
    getScriptVersion: () => "1",
    getScriptSnapshot: (name) => (ts.sys.fileExists(name) ? ts.ScriptSnapshot.fromString(ts.sys.readFile(name)) : undefined),
    getDefaultLibFileName: ts.getDefaultLibFilePath,
  });
}

function members(node) {
  if (ts.isTypeAliasDeclaration(node) || ts.isParenthesizedTypeNode(node)) return members(node.type);
  if (ts.isIntersectionTypeNode(node)) return node.types.flatMap(members);
  return ts.isMappedTypeNode(node) ? [] : [...(node.members ?? [])];
}

const fields = [];
for (const file of files) {
  const source = ts.createSourceFile(file, ts.sys.readFile(path.join(root, file)) ?? "", ts.ScriptTarget.Latest, true);
  for (const type of source.statements) {
    if (!type.name || !(ts.getCombinedModifierFlags(type) & ts.ModifierFlags.Export)) continue;
    for (const member of members(type)) {
      const isField = ts.isPropertySignature(member) || ts.isPropertyDeclaration(member) || ts.isEnumMember(member);
      if (!isField || !ts.isIdentifier(member.name) || ts.getCombinedModifierFlags(member) & ts.ModifierFlags.Private) continue;
      const [key, offset] = [`${type.name.text}.${member.name.text}`, member.name.getStart()];
      const rank = crypto.createHash("sha256").update(`${seed} ${file} ${key}`).digest("hex");
      fields.push({ key, path: file, line: source.getLineAndCharacterOfPosition(offset).line + 1, offset, rank, uses: [] });
    }
  }
}
const sample = fields.sort((a, b) => (a.rank < b.rank ? -1 : 1)).slice(0, Number(count));

for (const [config, names] of groups) {
  const language = service(config, names);
  const program = language.getProgram();
  for (const field of sample.filter((each) => program.getSourceFile(path.join(root, each.path)))) {
    for (const found of language.getReferencesAtPosition(path.join(root, field.path), field.offset) ?? []) {
      const file = path.relative(root, found.fileName);
      const { line } = program.getSourceFile(found.fileName).getLineAndCharacterOfPosition(found.textSpan.start);
      if (own.has(file)) field.uses.push([file, line + 1]);
    }
  }
  language.dispose();
}
console.log(JSON.stringify(sample.map(({ key, path, line, uses }) => ({ key, path, line, uses }))));
