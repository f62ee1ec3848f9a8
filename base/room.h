#pragma once

/*
 * The size of a buffer, a cache or a search. The fuzzer's build takes the small one, which is quick
 * to set up, and which its small inputs fill.
 */
#ifdef TL_FUZZING
#define TL_ROOM(usual, small) (small)
#else
#define TL_ROOM(usual, small) (usual)
#endif
