#pragma once

/*
 * The size of a buffer or cache that changes no answer. The fuzzer's build takes the small one,
 * which is quick to set up, and which its small inputs fill.
 */
#ifdef TL_FUZZING
#define TL_ROOM(usual, small) (small)
#else
#define TL_ROOM(usual, small) (usual)
#endif
