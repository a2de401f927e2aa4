/* Dining philosophers who may also put a fork back: hesitant_philosophers.spn as a program.
 * One who waits with the left fork may give up, as long as a neighbour is not waiting too. */

#ifndef N
#define N 5
#endif

#define LEFT  ((_pid + N - 1) % N)
#define RIGHT ((_pid + 1) % N)

bool taken[N], waiting[N];

active [N] proctype philosopher() {
  do
  :: d_step { !taken[_pid] -> taken[_pid] = true; waiting[_pid] = true };
     if
     :: d_step { !taken[RIGHT] -> taken[RIGHT] = true; waiting[_pid] = false };
        d_step { taken[_pid] = false; taken[RIGHT] = false }
     :: d_step { !waiting[LEFT] -> taken[_pid] = false; waiting[_pid] = false }
     :: d_step { !waiting[RIGHT] -> taken[_pid] = false; waiting[_pid] = false }
     fi
  od
}
