"""Files that declare an interface and hold no code: OpenAPI, GraphQL, Prisma, SQL and examples of the environment."""
