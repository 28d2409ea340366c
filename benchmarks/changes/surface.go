// Reads {path, text} lines, and answers each with what go/parser says that the file exports.
package main

import (
	"encoding/json"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"reflect"
	"strings"
)

type item struct {
	Type  string `json:"type"`
	Field bool   `json:"field"`
}

func spelled(node ast.Expr) string {
	return strings.ReplaceAll(types.ExprString(node), "interface{}", "any")
}

func surface(path, text string) map[string]item {
	file, err := parser.ParseFile(token.NewFileSet(), path, text, parser.SkipObjectResolution)
	if err != nil {
		return nil
	}
	ast.FileExports(file)
	found := map[string]item{}
	ast.Inspect(file, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.FuncDecl:
			owner := ""
			if node.Recv != nil {
				owner = strings.TrimPrefix(spelled(node.Recv.List[0].Type), "*") + "."
			}
			if ast.IsExported(owner + node.Name.Name) {
				found[owner+node.Name.Name] = item{Type: spelled(node.Type)}
			}
		case *ast.ValueSpec:
			for _, name := range node.Names {
				found[name.Name] = item{}
			}
		case *ast.TypeSpec:
			body, isStruct := node.Type.(*ast.StructType)
			if !isStruct {
				found[node.Name.Name] = item{Type: spelled(node.Type)}
				break
			}
			embedded := ""
			for _, field := range body.Fields.List {
				stated := spelled(field.Type)
				if field.Names == nil {
					embedded += stated
				}
				if field.Tag != nil {
					tag := reflect.StructTag(strings.Trim(field.Tag.Value, "`")).Get("json")
					stated += strings.Split(tag, ",")[0]
				}
				for _, name := range field.Names {
					found[node.Name.Name+"."+name.Name] = item{stated, true}
				}
			}
			found[node.Name.Name] = item{Type: embedded}
		default:
			return true
		}
		return false
	})
	return found
}

func main() {
	input, output := json.NewDecoder(os.Stdin), json.NewEncoder(os.Stdout)
	for {
		var file struct{ Path, Text string }
		if input.Decode(&file) != nil {
			return
		}
		output.Encode(surface(file.Path, file.Text))
	}
}
