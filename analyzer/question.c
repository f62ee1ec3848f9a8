#include "analyzer/question.h"

#include "analyzer/secondary.h"

#define ADDRESS_OF(name) &tl_##name##_question,

const struct tl_question *const tl_questions[TL_QUESTION_COUNT] = { TL_EACH_QUESTION(ADDRESS_OF) };

struct tl_error *tl_question_named(const char *name, const struct tl_question **question)
{
	const char *names[TL_QUESTION_COUNT + 1] = { NULL };
	size_t position;
	for (size_t i = 0; i < TL_QUESTION_COUNT; i++)
		names[i] = tl_questions[i]->name;
	TL_TRY(tl_parse_choice(name, names, &position));
	*question = tl_questions[position];
	return NULL;
}

struct tl_error *tl_question_begin(const struct tl_question *question, struct tl_request *request)
{
	if (!question->defaults)
		return NULL;
	request->own = tl_arena_alloc(&request->memory, 1, question->options_size);
	if (!request->own)
		return tl_error_nomem();
	memcpy(request->own, question->defaults, question->options_size);
	request->release_own = question->release;
	return NULL;
}

struct tl_error *tl_question_try(const struct tl_question *question, tl_answerer *answer,
				 struct tl_subject *subject, struct tl_document *document)
{
	struct tl_obstacle *obstacle = &document->obstacle;
	if (question->about == TL_ABOUT_EVENT)
		TL_TRY(tl_subject_choose_sampled_event(subject, obstacle));
	if (question->about == TL_ABOUT_STACKS)
		TL_TRY(tl_subject_choose_event(subject, obstacle));
	if (question->about == TL_ABOUT_RANKING)
		TL_TRY(tl_subject_choose_ranked_event(subject, obstacle));
	if (!obstacle->kind && question->obstacle)
		TL_TRY(question->obstacle(subject, obstacle));
	return obstacle->kind ? NULL : answer(subject, document);
}

struct tl_error *tl_question_ask(const struct tl_question *question, struct tl_subject *subject,
				 struct tl_document *document)
{
	if (question->about != TL_ABOUT_UPLOAD) {
		const char *wanted = subject->request->trace;
		subject->ignores_samples = question->ignores_samples;
		if (!wanted)
			wanted = tl_text_or_counts(subject->inventory,
						   question->about > TL_ABOUT_TRACE);
		TL_TRY(tl_subject_choose_trace(subject, wanted, document));
		tl_add_fact(document, "complete", NULL,
			    tl_boolean(tl_subject_is_complete(subject)));
	}
	return tl_question_try(question, question->answer, subject, document);
}
