enum Sign { Plus = 1, Minus = -1 };
struct Recipe { Sign sign; int steps[2]; float gain; bool twice; };
