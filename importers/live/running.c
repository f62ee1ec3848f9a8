#include "importers/live/running.h"

#include <dirent.h>
#include <inttypes.h>
#include <limits.h>
#include <unistd.h>

#include "base/text.h"
#include "importers/perf/sideband.h"
#include "symbols/elf.h"
#include "symbols/identity.h"

/* More than any kernel's code, and less than the distance to its modules. */
enum {
	KERNEL_SIZE = 128 << 20
};

static struct tl_error *list_numbers(const char *path, struct tl_tasks *numbers)
{
	DIR *directory = opendir(path);
	struct tl_error *err = NULL;
	int64_t number;
	for (const struct dirent *entry; directory && !err && (entry = readdir(directory));)
		if (tl_parse_integer(entry->d_name, &number))
			err = tl_vec_push(numbers, (pid_t)number);
	if (directory)
		closedir(directory);
	return err;
}

struct tl_error *tl_list_threads(pid_t pid, struct tl_tasks *tasks)
{
	char path[48];
	size_t before = tasks->count;
	snprintf(path, sizeof path, "/proc/%d/task", (int)pid);
	TL_TRY(list_numbers(path, tasks));
	if (tasks->count > before)
		return NULL;
	/* Without /proc, as in a bare chroot, a command can still be recorded. */
	return getpgid(pid) >= 0 && pid > 0
		       ? tl_vec_push(tasks, pid)
		       : tl_error_new(TL_E_OS, "there is no process %d", (int)pid);
}

static FILE *open_of_task(pid_t task, const char *name)
{
	char path[64];
	snprintf(path, sizeof path, "/proc/%d/%s", (int)task, name);
	return fopen(path, "re");
}

/* Closes the file. */
static size_t read_start(FILE *file, char *buffer, size_t size)
{
	size_t got = file ? fread(buffer, 1, size - 1, file) : 0;
	if (file)
		fclose(file);
	buffer[got] = '\0';
	return got;
}

bool tl_is_running(pid_t pid)
{
	char status[4096];
	return read_start(open_of_task(pid, "status"), status, sizeof status) &&
	       !(strstr(status, "\nState:\tZ") && strstr(status, "\nThreads:\t1\n"));
}

static pid_t process_of(pid_t task)
{
	static const char label[] = "\nTgid:";
	char status[4096];
	read_start(open_of_task(task, "status"), status, sizeof status);
	const char *line = strstr(status, label);
	return line ? (pid_t)strtol(line + strlen(label), NULL, 10) : task;
}

struct tl_error *tl_list_processes(const int64_t *ids, size_t count, struct tl_tasks *processes)
{
	for (size_t i = 0; i < count; i++) {
		pid_t pid = process_of((pid_t)ids[i]);
		size_t at = 0;
		while (at < processes->count && processes->items[at] != pid)
			at++;
		if (at == processes->count)
			TL_TRY(tl_vec_push(processes, pid));
	}
	return NULL;
}

static struct tl_build_id build_id_in(const char *notes_path)
{
	char notes[4096];
	return tl_elf_notes_build_id(notes,
				     read_start(fopen(notes_path, "re"), notes, sizeof notes));
}

static struct tl_error *note_kernel_image(struct tl_builder *builder)
{
	FILE *symbols = fopen("/proc/kallsyms", "re");
	char line[1024], path[64] = TL_KERNEL_MODULE;
	struct tl_perf_mmap mmap = { .pid = TL_NO_PID,
				     .build_id = build_id_in("/sys/kernel/notes"),
				     .path = path };
	while (symbols && fgets(line, sizeof line, symbols)) {
		if (!tl_ends_with(line, " _text\n") && !tl_ends_with(line, " _stext\n"))
			continue;
		mmap.address = mmap.offset = strtoull(line, NULL, 16);
		mmap.size = mmap.address ? KERNEL_SIZE : 0;
		snprintf(path, sizeof path, TL_KERNEL_MODULE "%s",
			 tl_ends_with(line, " _text\n") ? "_text" : "_stext");
		break;
	}
	if (symbols)
		fclose(symbols);
	return tl_perf_note_mapping(builder, mmap, TL_MODE_KERNEL, 0);
}

struct tl_error *tl_note_running_kernel(struct tl_builder *builder)
{
	TL_TRY(note_kernel_image(builder));
	FILE *modules = fopen("/proc/modules", "re");
	struct tl_error *err = NULL;
	for (char line[4096]; modules && !err && fgets(line, sizeof line, modules);) {
		char name[80], notes[160];
		int length = (int)TL_MIN(strcspn(line, " "), (size_t)64);
		const char *address = strstr(line, " 0x");
		snprintf(name, sizeof name, "[%.*s]", length, line);
		snprintf(notes, sizeof notes, "/sys/module/%.*s/notes/.note.gnu.build-id", length,
			 line);
		struct tl_perf_mmap mmap = { .pid = TL_NO_PID,
					     .address = address ? strtoull(address, NULL, 16) : 0,
					     .size = strtoull(line + length, NULL, 10),
					     .build_id = build_id_in(notes),
					     .path = name };
		err = tl_perf_note_mapping(builder, mmap, TL_MODE_KERNEL, 0);
	}
	if (modules)
		fclose(modules);
	return err;
}

/* "START-END RIGHTS OFFSET MAJOR:MINOR INODE PATH" */
static struct tl_error *note_mapping(struct tl_builder *builder, pid_t pid, char *line)
{
	struct tl_perf_mmap mmap = { .pid = pid, .address = strtoull(line, &line, 16) };
	mmap.size = strtoull(line + 1, &line, 16) - mmap.address;
	if (strlen(line) < strlen(" r-xp ") || line[3] != 'x')
		return NULL;
	mmap.executable = true;
	mmap.shared = line[4] == 's';
	mmap.offset = strtoull(line + strlen(" r-xp"), &line, 16);
	mmap.device_major = (uint32_t)strtoul(line, &line, 16);
	mmap.device_minor = (uint32_t)strtoul(line + 1, &line, 16);
	mmap.inode = strtoull(line, &line, 10);
	mmap.path = tl_next_field(&line, '\n');
	return tl_perf_note_mapping(builder, mmap, TL_MODE_USER, 0);
}

static struct tl_error *note_names(struct tl_builder *builder, pid_t pid)
{
	struct tl_tasks threads = { 0 };
	char path[48], name[64];
	snprintf(path, sizeof path, "/proc/%d/task", (int)pid);
	struct tl_error *err = list_numbers(path, &threads);
	for (size_t i = 0; i < threads.count && !err; i++) {
		size_t length =
			read_start(open_of_task(threads.items[i], "comm"), name, sizeof name);
		name[length ? length - 1 : 0] = '\0';
		err = length ? tl_builder_name_thread(builder, 0, threads.items[i], name) : NULL;
	}
	tl_vec_free(&threads);
	return err;
}

static struct tl_error *note_process(struct tl_builder *builder, pid_t pid)
{
	uint32_t known = tl_builder_modules(builder)->entries.count;
	FILE *maps = open_of_task(pid, "maps");
	struct tl_error *err = note_names(builder, pid);
	for (char line[PATH_MAX + 128]; maps && !err && fgets(line, sizeof line, maps);)
		err = note_mapping(builder, pid, line);
	if (maps)
		fclose(maps);
	TL_TRY(err);
	return tl_identify_new_modules(tl_builder_modules(builder), known);
}

struct tl_error *tl_note_running_processes(struct tl_builder *builder, const int64_t *ids,
					   size_t count)
{
	struct tl_tasks processes = { 0 };
	if (!count)
		TL_TRY(tl_builder_name_thread(builder, 0, 0, "swapper"));
	struct tl_error *err = count ? tl_list_processes(ids, count, &processes)
				     : list_numbers("/proc", &processes);
	for (size_t i = 0; i < processes.count && !err; i++)
		err = note_process(builder, processes.items[i]);
	tl_vec_free(&processes);
	return err;
}
