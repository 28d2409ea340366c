<?php
// What PHP-Parser and PHP's tokenizer see in a file. labeller.py describes the rows.

use PhpParser\{Node, NodeFinder, NodeTraverser, NodeVisitor\NameResolver, ParserFactory};
use PhpParser\Node\Stmt;

require 'PhpParser/autoload.php';

function row(string ...$cells): void
{
    echo strtr(implode("\t", $cells), '\\', '.'), "\n";
}

function access(int $flags): string
{
    if ($flags & Stmt\Class_::MODIFIER_PRIVATE) {
        return 'private';
    }
    return $flags & Stmt\Class_::MODIFIER_PROTECTED ? 'limited' : 'public';
}

function declareName(string $kind, Node\Name $name): void
{
    row($kind, (string) $name->slice(0, -1), $name->getLast(), 'public');
}

function declareType(Stmt\ClassLike $type): void
{
    declareName('type', $type->namespacedName);
    $scope = (string) $type->namespacedName;
    $extends = $type->extends ?? [];
    $traits = array_merge(...array_column($type->getTraitUses(), 'traits'));
    foreach ([...(is_array($extends) ? $extends : [$extends]), ...($type->implements ?? []), ...$traits] as $base) {
        row('inherits', $scope, (string) $base);
    }
    foreach ($type->stmts as $member) {
        $isNamed = $member instanceof Stmt\ClassMethod || $member instanceof Stmt\EnumCase;
        foreach ($member->props ?? $member->consts ?? ($isNamed ? [$member] : []) as $each) {
            // Nobody writes `__construct` or `__toString` to use it.
            $kind = str_starts_with($each->name, '__') ? 'borrowed' : 'member';
            row($kind, $scope, (string) $each->name, access($member->flags ?? 0));
        }
        foreach ($member->params ?? [] as $parameter) {
            if ($parameter->flags) {
                row('member', $scope, $parameter->var->name, access($parameter->flags));
            }
        }
    }
}

function mentions(string $text): Generator
{
    $previous = '';
    foreach (PhpToken::tokenize($text) as $token) {
        $isName = $token->is([T_STRING, T_NAME_QUALIFIED, T_NAME_FULLY_QUALIFIED]);
        // After these, a keyword or a variable is a member's name.
        if (!$token->isIgnorable() && ($isName || in_array($previous, ['::', 'function']))) {
            yield preg_replace('/.*[\\\\$]/', '', $token->text) . ":$token->line";
        }
        $previous = $token->isIgnorable() ? $previous : $token->text;
    }
}

$parser = (new ParserFactory())->create(ParserFactory::PREFER_PHP7);
$resolver = new NodeTraverser();
$resolver->addVisitor(new NameResolver());
while ($request = fgets(STDIN)) {
    $text = file_get_contents(explode("\t", rtrim($request))[1]);
    try {
        $tree = $resolver->traverse($parser->parse($text));
        foreach ((new NodeFinder())->find($tree, fn ($node) => isset($node->namespacedName)) as $node) {
            $node instanceof Stmt\ClassLike ? declareType($node) : declareName('function', $node->namespacedName);
        }
    } catch (PhpParser\Error) {
        row('error');
    }
    row('mentions', implode(' ', iterator_to_array(mentions($text))));
    echo "\n";
}
