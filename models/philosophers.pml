/* N dining philosophers. Each takes the fork on the left and then the one on the right, so all of
 * them may end up holding one.
 */
#ifndef N
#define N 5
#endif

#define left  _pid
#define right ((_pid + 1) % N)

bool taken[N];

inline take(fork) {
  atomic { !taken[fork] -> taken[fork] = true }
}

active [N] proctype Philosopher() {
  do
  :: take(left);
     take(right);
eating:
     taken[left] = false;
     taken[right] = false
  od
}

ltl neighbours_take_turns { [] !(Philosopher[0]@eating && Philosopher[1]@eating) }
