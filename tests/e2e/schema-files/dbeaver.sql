-- test.item definition

CREATE TABLE `item` (
  `id` int unsigned NOT NULL AUTO_INCREMENT,
  `größe` varchar(9) DEFAULT NULL,
  `state` enum('new','done') NOT NULL DEFAULT 'new',
  PRIMARY KEY (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=latin1;

-- test.items source

CREATE OR REPLACE
ALGORITHM = UNDEFINED VIEW `items` AS
select
    `item`.`id` AS `id`
from
    `item`;
