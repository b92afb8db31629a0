-- Adminer 4.8.1 MySQL 8.0.36 dump

SET NAMES utf8;
SET time_zone = '+00:00';
SET foreign_key_checks = 0;
SET sql_mode = 'NO_AUTO_VALUE_ON_ZERO';

DELIMITER ;;

DROP PROCEDURE IF EXISTS `renew`;;
CREATE PROCEDURE `renew`()
BEGIN DO 1; DROP TABLE item; END;;

DELIMITER ;

DROP VIEW IF EXISTS `items`;
CREATE TABLE `items` (`id` int unsigned);

SET NAMES utf8mb4;

DROP TABLE IF EXISTS `item`;
CREATE TABLE `item` (
  `id` int unsigned NOT NULL AUTO_INCREMENT,
  `größe` varchar(9) CHARACTER SET latin1 DEFAULT NULL,
  `state` enum('new','done') NOT NULL DEFAULT 'new',
  PRIMARY KEY (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4;

DROP TABLE IF EXISTS `items`;
CREATE ALGORITHM=UNDEFINED SQL SECURITY DEFINER VIEW `items` AS select `item`.`id` AS `id` from `item`;

-- 2024-05-06 07:08:09
