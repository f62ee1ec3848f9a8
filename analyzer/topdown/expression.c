#include "analyzer/topdown/expression.h"

#include "base/text.h"

#include <ctype.h>
#include <math.h>

enum {
	MAX_DEPTH = 200,
	MAX_NAME = 256
};

enum operation {
	NUMBER,
	VARIABLE,
	CHOICE,
	FIRST,
	HAS,
	MINIMUM,
	MAXIMUM,
	RATIO,
	OR,
	AND,
	EQUAL,
	AT_MOST,
	AT_LEAST,
	LESS,
	MORE,
	ADD,
	SUBTRACT,
	MULTIPLY,
	DIVIDE
};

/* Terms are known by their position + 1. */
struct tl_term {
	enum operation operation;
	uint32_t operands[3]; /* for a variable, its number */
	uint32_t depth;
	double number;
};

static const struct spelling {
	const char *text;
	enum operation operation;
	int strength; /* of an operator */
} operators[] = {
	{ "||", OR, 1 }, { "|", OR, 1 }, { "&&", AND, 2 }, { "&", AND, 2 }, { "==", EQUAL, 3 }, { "<=", AT_MOST, 3 }, { "< =", AT_MOST, 3 }, { ">=", AT_LEAST, 3 }, { "> =", AT_LEAST, 3 },
	{ "<", LESS, 3 }, { ">", MORE, 3 }, { "+", ADD, 4 }, { "-", SUBTRACT, 4 }, { "*", MULTIPLY, 5 }, { "/", DIVIDE, 5 },
}, functions[] = {
	{ "first", FIRST }, { "has", HAS }, { "has_event", HAS }, { "min", MINIMUM }, { "max", MAXIMUM }, { "d_ratio", RATIO },
};

/* After the first failure, the parser sees the end of the text and makes no more terms. */
struct parser {
	struct tl_expressions *expressions;
	const struct tl_binding *binding;
	const char *next;
	unsigned depth;
	struct tl_error *err;
};

static uint32_t fail(struct parser *parser, const char *what)
{
	if (!parser->err)
		parser->err = tl_error_new(TL_E_CORRUPT, "%s at \"%.24s\"", what, parser->next);
	parser->next = "";
	return 0;
}

static uint32_t make(struct parser *parser, struct tl_term term)
{
	for (int i = 0; i < 3 && term.operation != VARIABLE && !parser->err; i++)
		if (term.operands[i])
			term.depth = TL_MAX(
				term.depth,
				parser->expressions->terms.items[term.operands[i] - 1].depth + 1);
	if (term.depth > MAX_DEPTH)
		return fail(parser, "nested too deeply");
	if (!parser->err)
		parser->err = tl_vec_push(&parser->expressions->terms, term);
	return parser->err ? fail(parser, "") : (uint32_t)parser->expressions->terms.count;
}

static bool is_name_character(char c)
{
	return isalnum((unsigned char)c) || (c && strchr("_.:@#?", c));
}

static bool accept(struct parser *parser, const char *token)
{
	parser->next += strspn(parser->next, " \t\r\n");
	if (!tl_starts_with(parser->next, token) ||
	    (is_name_character(*token) && is_name_character(parser->next[strlen(token)])))
		return false;
	parser->next += strlen(token);
	return true;
}

static void expect(struct parser *parser, const char *token)
{
	if (!accept(parser, token))
		fail(parser, *token == ')' ? "expected \")\"" : "expected \"else\"");
}

static uint32_t parse_choice(struct parser *parser);

static uint32_t parse_call(struct parser *parser, const char *name)
{
	uint32_t result = parse_choice(parser);
	const struct spelling *function = functions;
	while (function < functions + TL_COUNT(functions) && strcmp(function->text, name) != 0)
		function++;
	bool known = function < functions + TL_COUNT(functions);
	if (known && function->operation == HAS)
		result = make(parser, (struct tl_term){ HAS, { result } });
	while (accept(parser, ","))
		result = make(parser, (struct tl_term){ known ? function->operation : FIRST,
							{ result, parse_choice(parser) } });
	expect(parser, ")");
	/* A function that we lack makes its metric unavailable, not the file unreadable. */
	return known ? result : make(parser, (struct tl_term){ NUMBER, .number = NAN });
}

/* A backslash makes any character part of a name. */
static uint32_t parse_name(struct parser *parser)
{
	char name[MAX_NAME];
	size_t length = 0;
	for (; length + 1 < sizeof name &&
	       (is_name_character(*parser->next) || (*parser->next == '\\' && parser->next[1]));
	     parser->next++) {
		parser->next += *parser->next == '\\';
		name[length++] = *parser->next;
	}
	name[length] = '\0';
	if (!length)
		return fail(parser, "expected a number or name");
	if (accept(parser, "("))
		return parse_call(parser, name);
	struct tl_term term = { VARIABLE };
	if (!parser->err)
		parser->err =
			parser->binding->bind(parser->binding->context, name, &term.operands[0]);
	return make(parser, term);
}

static uint32_t parse_operand(struct parser *parser)
{
	uint32_t result;
	if (++parser->depth > MAX_DEPTH) {
		result = fail(parser, "nested too deeply");
	} else if (accept(parser, "(")) {
		result = parse_choice(parser);
		expect(parser, ")");
	} else if (accept(parser, "-")) {
		uint32_t zero = make(parser, (struct tl_term){ NUMBER });
		result =
			make(parser, (struct tl_term){ SUBTRACT, { zero, parse_operand(parser) } });
	} else if (isdigit((unsigned char)parser->next[*parser->next == '.'])) {
		char *end;
		double number = strtod(parser->next, &end);
		parser->next = end;
		result = make(parser, (struct tl_term){ NUMBER, .number = number });
	} else {
		result = parse_name(parser);
	}
	parser->depth--;
	return result;
}

static uint32_t parse_operation(struct parser *parser, int strength)
{
	uint32_t left = parse_operand(parser);
	for (size_t i = 0; i < TL_COUNT(operators);) {
		const struct spelling *candidate = &operators[i++];
		if (candidate->strength >= strength && accept(parser, candidate->text)) {
			left = make(parser,
				    (struct tl_term){
					    candidate->operation,
					    { left,
					      parse_operation(parser, candidate->strength + 1) } });
			i = 0;
		}
	}
	return left;
}

static uint32_t parse_choice(struct parser *parser)
{
	uint32_t result = parse_operation(parser, 0);
	if (!accept(parser, "if"))
		return result;
	uint32_t condition = parse_operation(parser, 0);
	expect(parser, "else");
	uint32_t otherwise = ++parser->depth > MAX_DEPTH ? fail(parser, "nested too deeply")
							 : parse_choice(parser);
	parser->depth--;
	return make(parser, (struct tl_term){ CHOICE, { condition, result, otherwise } });
}

struct tl_error *tl_expression_parse(struct tl_expressions *expressions, const char *text,
				     const struct tl_binding *binding, uint32_t *formula)
{
	struct parser parser = { .expressions = expressions, .binding = binding, .next = text };
	*formula = parse_choice(&parser);
	if (*parser.next)
		fail(&parser, "expected an operator");
	return parser.err;
}

static double combine(enum operation operation, double a, double b)
{
	switch (operation) {
	case MINIMUM:
		return fmin(a, b);
	case MAXIMUM:
		return fmax(a, b);
	case RATIO:
		return b != 0 ? a / b : 0;
	case OR:
		return a != 0 || b != 0;
	case AND:
		return a != 0 && b != 0;
	case EQUAL:
		return a == b;
	case AT_MOST:
		return a <= b;
	case AT_LEAST:
		return a >= b;
	case LESS:
		return a < b;
	case MORE:
		return a > b;
	case ADD:
		return a + b;
	case SUBTRACT:
		return a - b;
	case MULTIPLY:
		return a * b;
	default:
		return b != 0 ? a / b : NAN;
	}
}

double tl_expression_value(const struct tl_expressions *expressions, uint32_t formula,
			   const struct tl_binding *binding)
{
	const struct tl_term *term = &expressions->terms.items[formula - 1];
	if (term->operation == NUMBER)
		return term->number;
	if (term->operation == VARIABLE)
		return binding->value(binding->context, term->operands[0]);
	double a = tl_expression_value(expressions, term->operands[0], binding);
	if (term->operation == HAS)
		return !isnan(a);
	if (isnan(a) != (term->operation == FIRST))
		return a;
	double b = tl_expression_value(
		expressions, term->operands[term->operation == CHOICE && a == 0 ? 2 : 1], binding);
	if (term->operation == CHOICE || term->operation == FIRST || isnan(b))
		return b;
	double result = combine(term->operation, a, b);
	return isfinite(result) ? result : NAN;
}

void tl_expressions_free(struct tl_expressions *expressions)
{
	tl_vec_free(&expressions->terms);
}
