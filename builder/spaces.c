#include "builder/spaces.h"

#include "base/hash.h"

enum {
	MAX_CHAIN = 24
};

/* A node of a treap: from `address` up to the next node's, `region` is mapped. Ids count from 1. */
struct tl_space_node {
	uint64_t address;
	uint32_t region;
	uint32_t child[2];
	uint32_t priority;
};

/* A tree under construction. Without memory it goes wrong harmlessly, and `failed` tells. */
struct edit {
	struct tl_spaces *spaces;
	bool failed;
};

static struct tl_space_node *node_of(const struct tl_spaces *spaces, uint32_t id)
{
	return &spaces->nodes.items[id - 1];
}

static uint32_t add_node(struct edit *edit, struct tl_space_node node)
{
	edit->failed |=
		edit->spaces->nodes.count == UINT32_MAX || tl_vec_push(&edit->spaces->nodes, node);
	return edit->failed ? 0 : (uint32_t)edit->spaces->nodes.count;
}

static uint32_t with_child(struct edit *edit, uint32_t id, int side, uint32_t child)
{
	struct tl_space_node node = *node_of(edit->spaces, id);
	if (node.child[side] == child)
		return id;
	node.child[side] = child;
	if (id < edit->spaces->first_private_node)
		return add_node(edit, node);
	*node_of(edit->spaces, id) = node;
	return id;
}

/* parts[0] gets the nodes below `address`, parts[1] the others. */
static void split(struct edit *edit, uint32_t root, uint64_t address, uint32_t parts[2])
{
	parts[0] = parts[1] = 0;
	if (!root)
		return;
	const struct tl_space_node *node = node_of(edit->spaces, root);
	int side = node->address < address;
	split(edit, node->child[side], address, parts);
	parts[!side] = with_child(edit, root, side, parts[!side]);
}

static uint32_t join(struct edit *edit, uint32_t low, uint32_t high)
{
	if (!low || !high)
		return low ? low : high;
	if (node_of(edit->spaces, low)->priority > node_of(edit->spaces, high)->priority)
		return with_child(edit, low, 1,
				  join(edit, node_of(edit->spaces, low)->child[1], high));
	return with_child(edit, high, 0, join(edit, low, node_of(edit->spaces, high)->child[0]));
}

static void narrow_in_tree(const struct tl_spaces *spaces, uint32_t root, uint64_t address,
			   struct tl_stretch *stretch)
{
	while (root) {
		const struct tl_space_node *node = node_of(spaces, root);
		bool is_before = node->address <= address;
		stretch->region = is_before ? node->region : stretch->region;
		stretch->first = TL_MAX(stretch->first, is_before ? node->address : 0);
		stretch->last = TL_MIN(stretch->last, is_before ? UINT64_MAX : node->address - 1);
		root = node->child[is_before];
	}
}

static uint32_t boundary(struct edit *edit, uint64_t address, uint32_t region)
{
	return add_node(
		edit, (struct tl_space_node){ .address = address,
					      .region = region,
					      .priority = tl_hash_key(&address, sizeof address) });
}

static uint32_t paint(struct edit *edit, uint32_t root, uint32_t id)
{
	const struct tl_region *region = tl_spaces_region(edit->spaces, id);
	uint64_t end = region->last + 1; /* 0 at the top of the space */
	struct tl_stretch after = { 0 };
	narrow_in_tree(edit->spaces, root, end, &after);
	uint32_t outer[2], inner[2] = { 0, 0 };
	split(edit, root, region->first, outer);
	if (end && end != UINT64_MAX)
		split(edit, outer[1], end + 1, inner);
	root = join(edit, outer[0], boundary(edit, region->first, id));
	return end ? join(edit, join(edit, root, boundary(edit, end, after.region)), inner[1])
		   : root;
}

static struct tl_error *fold(struct tl_spaces *spaces, uint32_t id)
{
	uint32_t chain[MAX_CHAIN], length = 0, version = id;
	for (; version && tl_spaces_region(spaces, version)->depth;
	     version = tl_spaces_region(spaces, version)->below)
		chain[length++] = version;
	struct edit edit = { .spaces = spaces };
	spaces->first_private_node = (uint32_t)spaces->nodes.count + 1;
	uint32_t root = version ? tl_spaces_region(spaces, version)->below : 0;
	while (length)
		root = paint(&edit, root, chain[--length]);
	if (edit.failed)
		return tl_error_nomem();
	tl_spaces_region(spaces, id)->below = root;
	tl_spaces_region(spaces, id)->depth = 0;
	return NULL;
}

struct tl_error *tl_spaces_add(struct tl_spaces *spaces, const struct tl_region *region,
			       uint32_t *id)
{
	if (spaces->regions.count == UINT32_MAX)
		return tl_error_nomem();
	*id = (uint32_t)spaces->regions.count + 1;
	return tl_vec_push(&spaces->regions, *region);
}

struct tl_error *tl_spaces_lay(struct tl_spaces *spaces, uint32_t id, uint32_t version)
{
	/* Folding the version below, not the new one, serves all forks that build on it. */
	if (version && tl_spaces_region(spaces, version)->depth == MAX_CHAIN)
		TL_TRY(fold(spaces, version));
	struct tl_region *region = tl_spaces_region(spaces, id);
	region->below = version;
	region->depth = (uint8_t)(version ? tl_spaces_region(spaces, version)->depth + 1 : 1);
	return NULL;
}

struct tl_stretch tl_spaces_stretch(const struct tl_spaces *spaces, uint32_t version,
				    uint64_t address)
{
	struct tl_stretch stretch = { .last = UINT64_MAX, .version = version };
	while (version) {
		const struct tl_region *region = tl_spaces_region(spaces, version);
		if (!region->depth) {
			narrow_in_tree(spaces, region->below, address, &stretch);
			break;
		}
		if (address >= region->first && address <= region->last) {
			stretch.first = TL_MAX(stretch.first, region->first);
			stretch.last = TL_MIN(stretch.last, region->last);
			stretch.region = version;
			break;
		}
		bool is_before = region->last < address;
		stretch.first = TL_MAX(stretch.first, is_before ? region->last + 1 : 0);
		stretch.last = TL_MIN(stretch.last, is_before ? UINT64_MAX : region->first - 1);
		version = region->below;
	}
	return stretch;
}

const struct tl_region *tl_spaces_find(const struct tl_spaces *spaces, uint32_t version,
				       uint64_t address)
{
	return tl_spaces_find_near(spaces, version, address, &(struct tl_stretch){ 0 });
}

void tl_spaces_free(struct tl_spaces *spaces)
{
	tl_vec_free(&spaces->regions);
	tl_vec_free(&spaces->nodes);
}
