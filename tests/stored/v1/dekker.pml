/* Dekker's mutual exclusion for two processes.
 *
 * `no_starvation` needs a scheduler that is fair to both: check it with --fair weak.
 * With --const FAULT=1, a process that has backed off takes its turn as leave to enter, and does
 * not look at the other's flag again. Then both can be inside at once.
 */
#ifndef FAULT
#define FAULT 0
#endif

#define me    _pid
#define other (1 - _pid)

bool wants[2];
bit turn;
byte inside;

active [2] proctype P() {
  do
  :: wants[me] = true;
trying:
     do
     :: !wants[other] -> break
     :: wants[other] && turn == me
     :: wants[other] && turn == other ->
          wants[me] = false;
          turn == me;
          wants[me] = true;
#if FAULT
          break
#endif
     od;
     inside++;
critical:
     assert(inside == 1);
     inside--;
     turn = other;
     wants[me] = false
  od
}

ltl no_starvation { [] (P[0]@trying -> <> P[0]@critical) }
