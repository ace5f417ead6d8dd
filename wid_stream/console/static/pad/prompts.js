// What people copy to enroll. Each has every letter; the first makes a quick profile, and all four a full one.

export const PROMPTS = [
  "Just before six, the quiet harbour woke up. A dozen gulls flew over the market, where my uncle was packing " +
    "boxes of fresh fish in ice, and the first ferry of the day came slowly round the end of the long stone pier.",
  "We zigzagged up the valley on a bumpy road, enjoying the view. Next to an old quarry we found a small cafe " +
    "that kept its fire burning all year, so we stopped there for soup and warm bread.",
  "My neighbour fixes clocks in a shed behind her house. The job requires very good eyes and a steady hand, " +
    "and she is always amazed by what people bring her after years in a dusty attic.",
  "On a lazy evening in July, the children built a queue of paper boats. They waved as each one went by, and " +
    "were excited to find six of them still floating, far down the stream, when they came back next morning.",
];
