title: 店里的规定有出处，不必问库存专员
turns:
  - user: 你们晚上几点关门？
    expect: {consults: [], cites: [store-guide.md], says: [晚上 9 点]}
  - user: 买的书可以退货吗？
    expect: {cites: [store-guide.md], says: [七天]}
