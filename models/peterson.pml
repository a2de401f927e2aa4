/* Peterson's mutual exclusion for N processes.
 *
 * A process climbs N - 1 levels. The last to arrive at a level waits there while any other process
 * is as high, so each level holds one back.
 */
#ifndef N
#define N 3
#endif

byte level[N];
byte latest[N];
byte inside;

active [N] proctype P() {
  byte step, rival;
  do
  :: for (step : 1 .. N - 1) {
       level[_pid] = step;
       latest[step] = _pid;
       for (rival : 0 .. N - 1) {
         rival == _pid || level[rival] < step || latest[step] != _pid
       }
     }
     inside++;
critical:
     assert(inside == 1);
     inside--;
     level[_pid] = 0
  od
}

ltl exclusion { [] (inside <= 1) }
