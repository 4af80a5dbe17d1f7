generations: 300
