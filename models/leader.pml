/* Leader election in a one-way ring of N nodes, after Chang and Roberts.
 *
 * Each node sends its number on, and passes on only greater ones. The node that gets its own number
 * back has the greatest, and tells the others. The numbers fall along the ring, which costs the
 * most messages.
 */
#ifndef N
#define N 4
#endif

mtype = { candidate, elected };
chan link[N] = [N] of { mtype, byte };
byte leaders;

proctype Node(chan from, to; byte number) {
  byte seen;
  to!candidate(number);
  do
  :: from?candidate(seen) ->
       if
       :: seen > number -> to!candidate(seen)
       :: seen == number -> leaders++; to!elected(number)
       :: else
       fi
  :: from?elected(seen) -> break
  od;
  assert(seen == N);
  if
  :: seen != number -> to!elected(seen)
  :: else
  fi
}

init {
  byte i;
  atomic {
    for (i : 0 .. N - 1) {
      run Node(link[i], link[(i + 1) % N], N - i)
    }
  }
}

ltl one_leader { <> [] (leaders == 1) }
